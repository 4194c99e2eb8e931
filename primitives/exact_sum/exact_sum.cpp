#include "primitives/exact_sum/nodes.hpp"
#include "primitives/exact_sum/variants.hpp"

namespace mrirecon {

std::unique_ptr<ExactSum> plan_exact_sum(Device& device, const ExactSum::Spec& spec) {
  if (spec.times_s.size() != (spec.has_field() ? spec.points.size() : 0) ||
      std::ssize(spec.off_resonance_hz) != (spec.has_field() ? voxels(spec.shape) : 0)) {
    throw Error("an exact sum with a field term needs a time for each sample and a frequency for each voxel");
  }
  return select<ExactSum>(device, spec, {separable_sum_on_cpu(), direct_sum_on_cpu()});
}

Footprint exact_sum_footprint(const Device& device, const Shape& shape, Index samples) {
  const Index nodes = voxels(shape) + samples;
  return on_host<exact::Node>(nodes) + held<exact::Node>(device.is_cpu() ? 0 : nodes) +
         work_each(0.06, voxels(shape) * samples);
}

}  // namespace mrirecon
