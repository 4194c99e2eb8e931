#include <algorithm>

#include "primitives/core/buffer.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/toeplitz/by_fft_bodies.hpp"
#include "primitives/toeplitz/variants.hpp"

namespace mrirecon {
namespace {

/// The most workspace to take, unless a single padded volume is larger.
constexpr Index workspace_elements = Index{1} << 26;

class ToeplitzByFft final : public Toeplitz {
 public:
  ToeplitzByFft(Device& device, const Spec& spec) : device_(device), spec_(spec) {
    Fft::Spec axes;
    for (int axis = 0; axis < 3; ++axis) {
      const Coupling coupling = spec.coupling_of(axis);
      padded_[axis] = coupling == Coupling::padded ? 2 * next_smooth(spec.shape[axis]) : spec.shape[axis];
      grid_[axis] = coupling == Coupling::none ? 1 : padded_[axis];
      axes.push_back({padded_[axis], coupling != Coupling::none});
    }
    // A run divides the pairs evenly, so that one FFT plan serves every run.
    const Index pairs = spec.channels * spec.terms;
    run_ = std::clamp<Index>(workspace_elements / voxels(padded_), 1, std::min(pairs, device.choices().channel_batch));
    while (pairs % run_ != 0) --run_;
    // Where x is not transformed the pairs lie next to it, so that both make one batch of strided transforms.
    if (spec.coupling_of(0) == Coupling::none) {
      stride_ = {1, padded_.x * run_, padded_.x * run_ * padded_.y};
      pair_stride_ = padded_.x;
      axes.insert(axes.begin() + 1, {run_, false});
    } else {
      stride_ = {1, padded_.x, padded_.x * padded_.y};
      pair_stride_ = voxels(padded_);
      axes.push_back({run_, false});
    }
    fft_ = plan_fft(device, axes);
    work_ = Buffer<Complex>(device, run_ * voxels(padded_));
    kernels_ = Buffer<float>(device, spec.kernels() * voxels(grid_));
  }

  [[nodiscard]] Shape grid() const override { return grid_; }

  void set_kernel(Index index, const float* kernel) override {
    device_.copy(kernels_.data() + index * voxels(grid_), kernel, voxels(grid_) * sizeof(float));
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Shape kernel_stride{grid_.x > 1 ? 1 : 0, grid_.y > 1 ? grid_.x : 0, grid_.z > 1 ? grid_.x * grid_.y : 0};
    const float scale = 1.0F / static_cast<float>(voxels(grid_));
    const auto run = static_cast<int>(run_);
    for (Index item = 0; item < spec_.batch; ++item) {
      const Index offset = item * voxels(spec_.shape);
      for (int first = 0; first < spec_.channels * spec_.terms; first += run) {
        const toeplitz::Workspace work{work_.data(), stride_, pair_stride_, {spec_, factors}, item, first};
        for_each(device_, padded_, run, toeplitz::WeightAndPad{work, spec_.shape, x + offset});
        fft_->execute(work_.data(), Direction::forward);
        for_each(device_, padded_, run,
                 toeplitz::MultiplyByKernel{work, kernels_.data(), kernel_stride, voxels(grid_)});
        fft_->execute(work_.data(), Direction::inverse);
        for_each(device_, spec_.shape, 1, toeplitz::CropAndCombine{work, run, scale, y + offset});
      }
    }
  }

 private:
  Device& device_;
  Spec spec_;
  Shape padded_{};
  Shape grid_{};
  Shape stride_{};
  Index pair_stride_ = 0;
  Index run_ = 1;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> work_;
  Buffer<float> kernels_;
};

}  // namespace

Variant<Toeplitz> toeplitz_by_fft() { return {"fft", construct<Toeplitz, ToeplitzByFft>}; }

}  // namespace mrirecon
