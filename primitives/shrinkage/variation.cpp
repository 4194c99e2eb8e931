#include "primitives/core/buffer.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/shrinkage/variation_bodies.hpp"

namespace mrirecon {
namespace {

std::vector<int> varying_axes(const VariationShrinkage::Spec& spec) {
  std::vector<int> axes;
  for (int axis = spec.first_axis; axis < 3; ++axis) {
    if (spec.shape[axis] > 1) axes.push_back(axis);
  }
  return axes.empty() ? std::vector{2} : axes;
}

class ByDualSteps final : public VariationShrinkage {
 public:
  ByDualSteps(Device& device, const Spec& spec) : device_(device), spec_(spec) {
    axes_ = varying_axes(spec);
    dual_ = Buffer<Complex>(device, std::ssize(axes_) * spec.batch * voxels(spec.shape));
    dual_.zero();
  }

  void apply(const Complex* in, const Thresholds& thresholds, Complex* out) override {
    const std::size_t axes = axes_.size();
    axes == 3 ? run<3>(in, thresholds, out) : axes == 2 ? run<2>(in, thresholds, out) : run<1>(in, thresholds, out);
  }

 private:
  template <int Axes>
  void run(const Complex* in, const Thresholds& thresholds, Complex* out) {
    const Shape& shape = spec_.shape;
    shrinkage::Dual<Axes> dual{shape, {}, {}, spec_.batch * voxels(shape), dual_.data(), thresholds};
    for (int a = 0; a < Axes; ++a) {
      dual.axes[a] = axes_[a];
      dual.strides[a] = Shape{1, shape.x, shape.x * shape.y}[axes_[a]];
    }
    for (int step = 0; step <= spec_.steps; ++step) {
      if (step > 0) for_each(device_, shape, spec_.batch, shrinkage::Ascend<Axes>{dual, out});
      for_each(device_, shape, spec_.batch, shrinkage::Primal<Axes>{dual, in, out});
    }
  }

  Device& device_;
  Spec spec_;
  std::vector<int> axes_;
  Buffer<Complex> dual_;
};

}  // namespace

std::unique_ptr<VariationShrinkage> plan_variation_shrinkage(Device& device, const VariationShrinkage::Spec& spec) {
  return std::make_unique<ByDualSteps>(device, spec);
}

Footprint variation_footprint(const VariationShrinkage::Spec& spec) {
  return held<Complex>(std::ssize(varying_axes(spec)) * spec.batch * voxels(spec.shape));
}

}  // namespace mrirecon
