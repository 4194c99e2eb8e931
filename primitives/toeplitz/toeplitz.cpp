#include "primitives/toeplitz/toeplitz.hpp"

#include "primitives/toeplitz/variants.hpp"

namespace mrirecon {
namespace {

bool falls_into_planes(const Toeplitz::Spec& spec) {
  return spec.shape.z > 1 && spec.coupling.z == Coupling::none && !spec.is_mixed();
}

}  // namespace

std::unique_ptr<Toeplitz> plan_toeplitz(Device& device, const Toeplitz::Spec& spec) {
  if (falls_into_planes(spec)) return plan_toeplitz_by_planes(device, spec);
  return select<Toeplitz>(device, spec, {spec.is_mixed() ? mixed_toeplitz_on_cpu() : fused_toeplitz_on_cpu()},
                          {toeplitz_by_fft()});
}

Toeplitz::Outline outline_toeplitz(Device& device, const Toeplitz::Spec& spec) {
  if (falls_into_planes(spec)) return outline_toeplitz_by_planes(device, spec);
  Toeplitz::Outline outline = outline_of<Toeplitz>(
      device, spec, {spec.is_mixed() ? mixed_toeplitz_on_cpu() : fused_toeplitz_on_cpu()}, {toeplitz_by_fft()});
  const double per_voxel = spec.coupling.y != Coupling::padded ? 8 : spec.shape.z > 1 ? 40 : 12;
  outline.footprint += work_each(per_voxel, spec.batch * spec.channels * spec.terms * voxels(spec.shape));
  return outline;
}

}  // namespace mrirecon
