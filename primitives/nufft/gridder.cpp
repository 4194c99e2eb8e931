#include "primitives/nufft/variants.hpp"

namespace mrirecon {

std::unique_ptr<Gridder> plan_gridder(Device& device, const Gridder::Spec& spec) {
  return select<Gridder>(device, spec, {tiled_gridder_on_cpu()}, {sparse_gridder()});
}

Footprint gridder_footprint(Device& device, const Gridder::Spec& spec) {
  return outline_of<Gridder>(device, spec, {tiled_gridder_on_cpu()}, {sparse_gridder()});
}

}  // namespace mrirecon
