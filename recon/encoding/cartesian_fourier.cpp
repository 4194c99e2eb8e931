#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "recon/encoding/fourier.hpp"
#include "recon/encoding/fourier_bodies.hpp"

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
        grids_(device, run() * voxels(shape_)),
        mask_(voxels(shape_)) {
    const float cell = 1 / static_cast<float>(voxels(shape_));
    std::vector<float> areas(pattern().acquired.size());
    std::ranges::transform(pattern().acquired, areas.begin(),
                           [cell](std::uint8_t acquired) { return acquired != 0 ? cell : 0; });
    std::vector<float> gains = set_weights(device, std::move(areas), basis);
    for (float& gain : gains) gain /= cell;
    for (Index line = 0; line < lines_.size(); ++line) {
      std::copy_n(gains.begin() + line * shape_.x, shape_.x, mask_.begin() + pattern().lines[line] * shape_.x);
    }
    for (int axis = 0; axis < 3; ++axis) coupling_[axis] = varies_along(axis) ? Coupling::circular : Coupling::none;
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

  Buffer<float> kernel(const Shape& grid) override {
    std::vector<float> gains(voxels(grid));
    for (Index z = 0; z < grid.z; ++z) {
      for (Index y = 0; y < grid.y; ++y) {
        std::copy_n(mask_.begin() + flat_index(shape_, 0, y, z), grid.x, gains.begin() + flat_index(grid, 0, y, z));
      }
    }
    return to_device(device_, gains);
  }

 private:
  [[nodiscard]] const CartesianSampling& pattern() const { return *sampling().cartesian(); }

  [[nodiscard]] bool varies_along(int axis) const {
    const Index stride = Shape{1, shape_.x, shape_.x * shape_.y}[axis];
    const Index span = stride * shape_[axis];
    for (auto block = mask_.begin(); block != mask_.end(); block += span) {
      if (!std::equal(block + stride, block + span, block)) return true;
    }
    return false;
  }

  Device& device_;
  Shape shape_;
  Buffer<std::int32_t> lines_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> grids_;
  /// The kernel over the whole grid, on the host.
  std::vector<float> mask_;
  Triple<Coupling> coupling_{};
};

}  // namespace

std::unique_ptr<Fourier> plan_cartesian_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                Index channels, const FourierSettings& settings) {
  return std::make_unique<CartesianFourier>(device, std::move(sampling), channels, settings.basis);
}

}  // namespace mrirecon
