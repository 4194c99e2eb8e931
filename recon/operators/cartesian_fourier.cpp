#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {
namespace {

class CartesianFourier final : public Fourier {
 public:
  CartesianFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, VoxelBasis basis)
      : Fourier(device, std::move(given), channels),
        device_(device),
        shape_(sampling().shape),
        lines_(to_device(device, pattern().lines)),
        fft_(plan_fft(device, volume_transform(shape_, run()))),
        grids_(device, run() * voxels(shape_)) {
    const float cell = 1 / static_cast<float>(voxels(shape_));
    std::vector<float> areas = large_vector<float>(pattern().acquired.size());
    std::ranges::transform(pattern().acquired, areas.begin(),
                           [cell](std::uint8_t acquired) { return acquired != 0 ? cell : 0; });
    gains_ = set_weights(device, std::move(areas), basis).to_host();
    for (float& gain : gains_) gain /= cell;
    const std::vector<float> mask = on_grid(gains_, shape_);
    const std::vector<float> times =
        sampling().times_s.empty() ? std::vector<float>() : on_grid(sampling().times_s, shape_);
    for (int axis = 0; axis < 3; ++axis) {
      coupling_[axis] = varies_along(mask, axis) || varies_along(times, axis) ? Coupling::circular : Coupling::none;
    }
  }

  void forward(const Complex* images, Complex* samples, Index channels) override {
    if (channels < run()) grids_.zero();
    for_each(device_, shape_, channels, encoding::Recentre<true>{shape_, images, grids_.data()});
    fft_->execute(grids_.data(), Direction::forward);
    for_each(device_, {shape_.x, lines_.size(), 1}, channels,
             encoding::CopyLines<false>{shape_, lines_.data(), grids_.data(), samples});
  }

  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    grids_.zero();
    for_each(device_, {shape_.x, lines_.size(), 1}, channels,
             encoding::CopyLines<true>{shape_, lines_.data(), samples, grids_.data()});
    fft_->execute(grids_.data(), Direction::inverse);
    for_each(device_, shape_, channels, encoding::Recentre<false>{shape_, grids_.data(), images});
  }

  [[nodiscard]] Triple<Coupling> coupling() const override { return coupling_; }

  void set_kernels(Toeplitz& toeplitz, Index first, Index terms, const Factors& factors) override {
    std::vector<float> gains = gains_;
    for (Index term = 0; term < terms; ++term) {
      if (factors) {
        device_.copy(gains.data(), factors(term), gains.size() * sizeof(float));
        std::ranges::transform(gains, gains_, gains.begin(), std::multiplies<>());
      }
      toeplitz.set_kernel(first + term, to_device(device_, on_grid(gains, toeplitz.grid())).data());
    }
  }

 private:
  [[nodiscard]] const CartesianSampling& pattern() const { return *sampling().cartesian(); }

  /// Values of the samples at their cells. A grid that is flat along an axis takes those at k = 0.
  [[nodiscard]] std::vector<float> on_grid(const std::vector<float>& values, const Shape& grid) const {
    std::vector<float> cells = large_vector<float>(voxels(grid));
    for (Index line = 0; line < lines_.size(); ++line) {
      const Shape at = position_in(shape_, pattern().lines[line] * shape_.x);
      if (at.y < grid.y && at.z < grid.z)
        std::copy_n(values.begin() + line * shape_.x, grid.x, cells.begin() + flat_index(grid, 0, at.y, at.z));
    }
    return cells;
  }

  [[nodiscard]] bool varies_along(const std::vector<float>& cells, int axis) const {
    const Index stride = Shape{1, shape_.x, shape_.x * shape_.y}[axis];
    const Index span = stride * shape_[axis];
    for (auto block = cells.begin(); block != cells.end(); block += span) {
      if (!std::equal(block + stride, block + span, block)) return true;
    }
    return false;
  }

  Device& device_;
  Shape shape_;
  Buffer<std::int32_t> lines_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> grids_;
  /// The kernel at each sample, on the host.
  std::vector<float> gains_;
  Triple<Coupling> coupling_{};
};

}  // namespace

std::unique_ptr<Fourier> plan_cartesian_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                Index channels, const FourierSettings& settings) {
  return std::make_unique<CartesianFourier>(device, std::move(sampling), channels, settings.basis);
}

}  // namespace mrirecon
