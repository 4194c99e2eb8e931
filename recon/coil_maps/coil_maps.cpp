#include "recon/coil_maps/coil_maps.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/coil_maps/calibration.hpp"

namespace mrirecon {

CoilMaps coil_maps_for(Device& device, const WorkUnit& unit, std::optional<Index> sets, Journal& journal) {
  if (!unit.supplied_maps.empty()) {
    journal.note("coil_maps", "supplied");
    Buffer<Complex> maps(device, unit.supplied_maps);
    for_each(device, voxels(unit.shape), unit.channels, vector::Scale{maps.data(), unit.map_gain});
    return {std::move(maps), {}};
  }
  if (unit.channels == 1) {
    journal.note("coil_maps", "single channel");
    Buffer<Complex> ones(device, voxels(unit.shape));
    for_each(device, ones.size(), 1, vector::Fill{{1, 0}, ones.data()});
    return {std::move(ones), {}};
  }
  journal.note("coil_maps", "espirit");
  // Only Cartesian lines fold an object onto itself, and with a field map there is no second set to offer.
  const Sampling& sampling = *unit.calibration().sampling;
  return espirit_maps(device, calibration_blocks(device, unit, journal), unit.shape, sets,
                      sampling.cartesian() != nullptr && sampling.times_s.empty(), journal);
}

}  // namespace mrirecon
