#include "recon/assembly/local_loss.hpp"

#include <algorithm>

#include "primitives/fft/fft.hpp"

namespace mrirecon {
namespace {

/// Makes rough images, with each sample in the nearest cell of k-space. They may be aliased, but all are so alike.
class RoughImager {
 public:
  RoughImager(Device& host, const Sampling& sampling) : shape_(sampling.shape), cells_(sampling.size(), -1) {
    // A large volume is imaged at half its resolution, which saves seven eighths of the time.
    for (int axis = 0; shape_.z > 1 && axis < 3; ++axis)
      shape_[axis] = std::min(shape_[axis], std::max<Index>(shape_[axis] / 2, 64));
    counts_.resize(voxels(shape_));
    for (Index i = 0; i < sampling.size(); ++i) {
      const Triple<double> k = sampling.cycles(i);
      Shape cell{};
      bool is_inside = sampling.is_acquired(i);
      for (int axis = 0; axis < 3; ++axis) {
        const Index nearest = std::llround(k[axis]);
        is_inside = is_inside && 2 * std::abs(nearest) < shape_[axis];
        cell[axis] = wrap(nearest, shape_[axis]);
      }
      if (is_inside) ++counts_[cells_[i] = flat_index(shape_, cell.x, cell.y, cell.z)];
    }
    image_ = Buffer<Complex>(host, voxels(shape_));
    fft_ = plan_fft(host, volume_transform(shape_, 1));
  }

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The power of each voxel in the mean of some frames, summed over the channels.
  std::vector<double> powers(std::span<const Frame> frames) {
    std::vector<double> sums(image_.size());
    Complex* image = image_.data();
    for (Index channel = 0; channel < frames.front().channels; ++channel) {
      image_.zero();
      for (const Frame& frame : frames) {
        const Complex* samples = frame.samples.data() + channel * frame.size();
        for (Index i = 0; i < frame.size(); ++i) {
          if (const Index cell = cells_[i]; cell >= 0)
            image[cell] += samples[i] * (1 / (counts_[cell] * static_cast<float>(frames.size())));
        }
      }
      fft_->execute(image, Direction::inverse);
      for (Index i = 0; i < image_.size(); ++i)
        sums[i] += double{image[i].re} * image[i].re + double{image[i].im} * image[i].im;
    }
    return sums;
  }

 private:
  Shape shape_;
  /// Of each sample, or -1.
  std::vector<Index> cells_;
  std::vector<float> counts_;
  Buffer<Complex> image_;
  std::unique_ptr<Fft> fft_;
};

}  // namespace

double local_loss_by_averaging(Device& host, std::span<const Frame> averages) {
  RoughImager imager(host, *averages.front().sampling);
  const std::vector<double> of_mean = imager.powers(averages);
  const auto count = static_cast<double>(averages.size());
  std::vector<double> magnitudes(of_mean.size());
  std::vector<double> variances(of_mean.size());
  for (const Frame& average : averages) {
    const std::vector<double> powers = imager.powers({&average, 1});
    for (std::size_t i = 0; i < powers.size(); ++i) {
      magnitudes[i] += std::sqrt(powers[i]) / count;
      variances[i] += (powers[i] - of_mean[i]) / count;
    }
  }
  // Most voxels differ by their noise alone, which in a single channel passes 40 times its median once in 10^12.
  const auto middle = variances.begin() + std::ssize(variances) / 2;
  std::ranges::nth_element(variances, middle);
  const double most_by_noise = 40 * *middle;
  // Darker voxels may hold ghosts and ringing, which are meant to cancel.
  const double bright = 0.15 * std::ranges::max(magnitudes);
  // The mean of the magnitudes is what a voxel would have if the phases agreed.
  const auto lost = [&](Index i) { return magnitudes[i] * magnitudes[i] - of_mean[i]; };
  const Shape& shape = imager.shape();
  double largest = 0;
  for (Index i = 0; i < voxels(shape); ++i) {
    if (!(magnitudes[i] > bright && lost(i) > most_by_noise)) continue;
    // Phase cycling is meant to cancel a receiver's offset and a stray FID, which make a point and a thin line.
    // Their side lobes fall off slowly, so the width is judged at peaks alone.
    bool is_wide_peak = true;
    for (int axis = 0; axis < 3; ++axis) {
      for (const Index side : {-1, 1}) {
        Shape at = position_in(shape, i);
        at[axis] = wrap(at[axis] + side, shape[axis]);
        const double beside = lost(flat_index(shape, at.x, at.y, at.z));
        is_wide_peak = is_wide_peak && beside <= lost(i) && 3 * beside > lost(i);
      }
    }
    if (is_wide_peak) largest = std::max(largest, lost(i) / (magnitudes[i] * magnitudes[i]));
  }
  return largest;
}

}  // namespace mrirecon
