#include "primitives/convolution/by_fft_bodies.hpp"
#include "primitives/convolution/variants.hpp"
#include "primitives/core/buffer.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"

namespace mrirecon {
namespace {

class ByFft final : public Convolution {
 public:
  ByFft(Device& device, const Spec& spec)
      : device_(device), shape_(spec.shape), parts_(spec.parts()), grid_(grid_for(spec)) {
    first_ = flat_index(grid_, spec.kernel.x / 2, spec.kernel.y / 2, spec.kernel.z / 2);
    fft_ = plan_fft(device, volume_transform(grid_, 1));
    spectrum_ = Buffer<Complex>(device, voxels(grid_));
    padded_ = Buffer<Complex>(device, voxels(grid_));
    // Imaginary taps on real data reach only the imaginary part of the result, which is dropped.
    transform(reinterpret_cast<const float*>(to_device(device, spec.taps).data()), spec.kernel, 2, spectrum_);
  }

  static Footprint outline(Device& device, const Spec& spec) {
    const Shape grid = grid_for(spec);
    return fft_footprint(device, volume_transform(grid, 1)) + held<Complex>(2 * voxels(grid)) +
           held<Complex>(voxels(spec.kernel)).released();
  }

  void apply(const float* in, float* out) override {
    transform(in, shape_, parts_, padded_);
    for_each(device_, voxels(grid_), 1,
             convolution::Multiply{spectrum_.data(), 1 / static_cast<float>(voxels(grid_)), padded_.data()});
    fft_->execute(padded_.data(), Direction::inverse);
    for_each(device_, shape_, 1, convolution::Crop{padded_.data() + first_, grid_, parts_, out});
  }

 private:
  static Shape grid_for(const Spec& spec) {
    Shape grid{};
    for (int axis = 0; axis < 3; ++axis) grid[axis] = next_smooth(spec.shape[axis] + spec.kernel[axis] - 1);
    return grid;
  }

  void transform(const float* volume, const Shape& shape, Index parts, Buffer<Complex>& padded) {
    padded.zero();
    for_each(device_, shape, 1, convolution::Pad{volume, parts, grid_, padded.data()});
    fft_->execute(padded.data(), Direction::forward);
  }

  Device& device_;
  Shape shape_;
  Index parts_;
  Shape grid_;
  Index first_ = 0;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> spectrum_;
  Buffer<Complex> padded_;
};

}  // namespace

Variant<Convolution> convolution_by_fft() { return {"fft", construct<Convolution, ByFft>}; }

}  // namespace mrirecon
