#include "primitives/toeplitz/toeplitz.hpp"

#include "primitives/toeplitz/variants.hpp"

namespace mrirecon {
namespace {

bool falls_into_planes(const Toeplitz::Spec& spec) {
  return spec.shape.z > 1 && spec.coupling.z == Coupling::none && !spec.is_mixed();
}

/// A plane along y and z lies in memory as one along x and y does, and so do its kernels. The variants work along rows
/// of x, which would otherwise have a single voxel.
bool stands_on_edge(const Toeplitz::Spec& spec) { return spec.shape.x == 1 && spec.shape.y > 1 && spec.shape.z > 1; }

Toeplitz::Spec laid_flat(Toeplitz::Spec spec) {
  spec.shape = {spec.shape.y, spec.shape.z, 1};
  spec.coupling = {spec.coupling.y, spec.coupling.z, spec.coupling.z};
  return spec;
}

Shape on_edge(const Shape& grid) { return {1, grid.x, grid.y}; }

Variant<Toeplitz> fused_for(const Toeplitz::Spec& spec) {
  if (spec.is_mixed()) return mixed_toeplitz_on_cpu();
  return spec.coupling_of(0) == Coupling::none ? toeplitz_by_strips_on_cpu() : fused_toeplitz_on_cpu();
}

class PlaneOnEdge final : public Toeplitz {
 public:
  explicit PlaneOnEdge(std::unique_ptr<Toeplitz> flat) : flat_(std::move(flat)) {}

  [[nodiscard]] Shape grid() const override { return on_edge(flat_->grid()); }
  void set_kernel(Index index, const float* kernel) override { flat_->set_kernel(index, kernel); }
  void apply(const Factors& factors, const Complex* x, Complex* y) override { flat_->apply(factors, x, y); }

 private:
  std::unique_ptr<Toeplitz> flat_;
};

}  // namespace

std::unique_ptr<Toeplitz> plan_toeplitz(Device& device, const Toeplitz::Spec& spec) {
  if (falls_into_planes(spec)) return plan_toeplitz_by_planes(device, spec);
  if (stands_on_edge(spec)) return std::make_unique<PlaneOnEdge>(plan_toeplitz(device, laid_flat(spec)));
  return select<Toeplitz>(device, spec, {fused_for(spec)}, {toeplitz_by_fft()});
}

Toeplitz::Outline outline_toeplitz(Device& device, const Toeplitz::Spec& spec) {
  if (falls_into_planes(spec)) return outline_toeplitz_by_planes(device, spec);
  if (stands_on_edge(spec)) {
    const Toeplitz::Outline flat = outline_toeplitz(device, laid_flat(spec));
    return {flat.footprint, on_edge(flat.grid)};
  }
  Toeplitz::Outline outline = outline_of<Toeplitz>(device, spec, {fused_for(spec)}, {toeplitz_by_fft()});
  const double per_voxel = spec.coupling.y != Coupling::padded ? 8 : spec.shape.z > 1 ? 40 : 12;
  outline.footprint += work_each(per_voxel, spec.batch * spec.channels * spec.terms * voxels(spec.shape));
  return outline;
}

}  // namespace mrirecon
