#include "primitives/core/buffer.hpp"
#include "primitives/toeplitz/variants.hpp"

namespace mrirecon {
namespace {

Toeplitz::Spec planes_of(const Toeplitz::Spec& spec) {
  return {.shape = {spec.shape.x, spec.shape.y, 1},
          .coupling = spec.coupling,
          .channels = spec.channels,
          .terms = spec.terms,
          .batch = spec.shape.z,
          .pairs_at_once = spec.pairs_at_once * spec.shape.z,
          .items_are_planes = true};
}

Index kernels_apart(const Toeplitz::Spec& spec, const Shape& grid) {
  return spec.kernels_per_item ? spec.kernels() * voxels(grid) : 0;
}

class ToeplitzByPlanes final : public Toeplitz {
 public:
  ToeplitzByPlanes(Device& device, const Spec& spec)
      : device_(device),
        spec_(spec),
        planes_(plan_toeplitz(device, planes_of(spec))),
        kernels_(device, kernels_apart(spec, planes_->grid())) {}

  [[nodiscard]] Shape grid() const override { return planes_->grid(); }

  void set_kernel(Index index, const float* kernel) override {
    if (!spec_.kernels_per_item) return planes_->set_kernel(index, kernel);
    device_.copy(kernels_.data() + index * voxels(grid()), kernel, voxels(grid()) * sizeof(float));
  }

  void apply(const Factors& factors, const Complex* x, Complex* y) override {
    const Index size = voxels(spec_.shape);
    for (Index item = 0; item < spec_.batch; ++item) {
      for (Index term = 0; spec_.kernels_per_item && term < spec_.terms; ++term)
        planes_->set_kernel(term, kernels_.data() + (item * spec_.terms + term) * voxels(grid()));
      planes_->apply(factors, x + item * size, y + item * size);
    }
  }

 private:
  Device& device_;
  Spec spec_;
  std::unique_ptr<Toeplitz> planes_;
  /// Each item's, where they differ.
  Buffer<float> kernels_;
};

}  // namespace

std::unique_ptr<Toeplitz> plan_toeplitz_by_planes(Device& device, const Toeplitz::Spec& spec) {
  return std::make_unique<ToeplitzByPlanes>(device, spec);
}

Toeplitz::Outline outline_toeplitz_by_planes(Device& device, const Toeplitz::Spec& spec) {
  Toeplitz::Outline outline = outline_toeplitz(device, planes_of(spec));
  outline.footprint += held<float>(kernels_apart(spec, outline.grid));
  outline.footprint.seconds_each *= static_cast<double>(spec.batch);
  return outline;
}

}  // namespace mrirecon
