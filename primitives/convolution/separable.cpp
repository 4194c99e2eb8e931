#include "primitives/convolution/variants.hpp"
#include "primitives/core/buffer.hpp"

namespace mrirecon {
namespace {

class Separable final : public Convolution {
 public:
  Separable(Device& device, const Spec& spec) : between_(device, spec.parts() * voxels(spec.shape)) {
    for (int axis = 0; axis < 3; ++axis) passes_[axis] = direct_on(device).make(device, pass_along(spec, axis));
  }

  static Footprint outline(Device& device, const Spec& spec) {
    Footprint all = held<float>(spec.parts() * voxels(spec.shape));
    for (int axis = 0; axis < 3; ++axis) all += direct_on(device).outline(device, pass_along(spec, axis));
    return all;
  }

  static bool supports(const Spec& spec) { return spec.factors.has_value(); }

  void apply(const float* in, float* out) override {
    passes_.x->apply(in, out);
    passes_.y->apply(out, between_.data());
    passes_.z->apply(between_.data(), out);
  }

 private:
  static Maker<Convolution> direct_on(const Device& device) {
    return native_variants<Convolution>(device, {direct_convolution_on_cpu()}).front().maker;
  }

  static Spec pass_along(const Spec& spec, int axis) {
    Spec pass{spec.shape, spec.is_complex, {1, 1, 1}, spec.factors.value()[axis]};
    pass.kernel[axis] = spec.kernel[axis];
    return pass;
  }

  Triple<std::unique_ptr<Convolution>> passes_;
  Buffer<float> between_;
};

}  // namespace

Variant<Convolution> separable_convolution() {
  return {"separable", construct<Convolution, Separable>, Separable::supports};
}

}  // namespace mrirecon
