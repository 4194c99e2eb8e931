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

/// How the workspace of a problem is laid out.
struct PaddedLayout {
  explicit PaddedLayout(const Toeplitz::Spec& spec) {
    for (int axis = 0; axis < 3; ++axis) {
      const Coupling coupling = spec.coupling_of(axis);
      padded[axis] = coupling == Coupling::padded ? 2 * next_smooth(spec.shape[axis]) : spec.shape[axis];
      kernel_grid[axis] = coupling == Coupling::none ? 1 : padded[axis];
      axes.push_back({padded[axis], coupling != Coupling::none});
    }

    // The pairs are divided evenly, so that one FFT plan serves them all.
    across_items = spec.channels * spec.terms == 1 || spec.is_mixed();
    const Index pairs = across_items ? spec.batch : spec.channels * spec.terms;
    at_once = std::clamp<Index>(workspace_elements / voxels(padded), 1, std::min(pairs, spec.pairs_at_once));
    while (pairs % at_once != 0) --at_once;
    if (spec.is_mixed()) at_once = spec.batch;

    // Where x is not transformed the pairs lie next to it, so that both make one batch of strided transforms.
    if (spec.coupling_of(0) == Coupling::none) {
      stride = {1, padded.x * at_once, padded.x * at_once * padded.y};
      pair_stride = padded.x;
      axes.insert(axes.begin() + 1, {at_once, false});
    } else {
      stride = {1, padded.x, padded.x * padded.y};
      pair_stride = voxels(padded);
      axes.push_back({at_once, false});
    }
  }

  Shape padded{};
  Shape kernel_grid{};
  Shape stride{};
  Index pair_stride = 0;
  Index at_once = 1;
  /// Where each item has a single pair, or the items are mixed, a run takes one pair of several items.
  bool across_items = false;
  Fft::Spec axes;
};

class ToeplitzByFft final : public Toeplitz, PaddedLayout {
 public:
  ToeplitzByFft(Device& device, const Spec& spec)
      : PaddedLayout(spec),
        device_(device),
        spec_(spec),
        fft_(plan_fft(device, axes)),
        work_(device, at_once * voxels(padded)),
        kernels_(device, spec.kernels() * voxels(kernel_grid)) {}

  static Outline outline(Device& device, const Spec& spec) {
    const PaddedLayout layout(spec);
    return {fft_footprint(device, layout.axes) + held<Complex>(layout.at_once * voxels(layout.padded)) +
                held<float>(spec.kernels() * voxels(layout.kernel_grid)),
            layout.kernel_grid};
  }

  [[nodiscard]] Shape grid() const override { return kernel_grid; }

  void set_kernel(Index index, const float* kernel) override {
    device_.copy(kernels_.data() + index * voxels(kernel_grid), kernel, voxels(kernel_grid) * sizeof(float));
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Shape kernel_stride{kernel_grid.x > 1 ? 1 : 0, kernel_grid.y > 1 ? kernel_grid.x : 0,
                              kernel_grid.z > 1 ? kernel_grid.x * kernel_grid.y : 0};
    const float scale = 1.0F / static_cast<float>(voxels(kernel_grid));
    const Index items = across_items ? at_once : 1;
    const auto pairs = static_cast<int>(at_once / items);
    for (Index item = 0; item < spec_.batch; item += items) {
      for (int first = 0; first < spec_.channels * spec_.terms; first += pairs) {
        const toeplitz::Workspace work{work_.data(), stride, pair_stride, {spec_, factors}, item, first, across_items};
        for_each(device_, padded, at_once, toeplitz::WeightAndPad{work, spec_.shape, x});
        fft_->execute(work_.data(), Direction::forward);
        const toeplitz::MultiplyByKernel each{work, kernels_.data(), kernel_stride, voxels(kernel_grid)};
        spec_.is_mixed() ? for_each(device_, padded, 1, toeplitz::MultiplyByMatrix{each, spec_.matrix()})
                         : for_each(device_, padded, at_once, each);
        fft_->execute(work_.data(), Direction::inverse);
        for_each(device_, spec_.shape, items, toeplitz::CropAndCombine{work, pairs, scale, voxels(spec_.shape), y});
      }
    }
  }

 private:
  Device& device_;
  Spec spec_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> work_;
  Buffer<float> kernels_;
};

}  // namespace

Variant<Toeplitz> toeplitz_by_fft() { return {"fft", construct<Toeplitz, ToeplitzByFft>}; }

}  // namespace mrirecon
