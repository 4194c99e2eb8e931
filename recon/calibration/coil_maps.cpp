#include "recon/calibration/coil_maps.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/calibration/acs.hpp"

namespace mrirecon {

CoilMaps coil_maps_for(Device& device, const Batch& batch, std::optional<Index> sets, Journal& journal) {
  if (!batch.supplied_maps.empty()) {
    journal.note("coil_maps", "supplied");
    Buffer<Complex> maps(device, batch.supplied_maps);
    for_each(device, voxels(batch.shape), batch.channels, vector::Scale{maps.data(), batch.map_gain});
    return {std::move(maps), {}};
  }
  if (batch.channels == 1) {
    journal.note("coil_maps", "single channel");
    Buffer<Complex> ones(device, voxels(batch.shape));
    for_each(device, ones.size(), 1, vector::Fill{{1, 0}, ones.data()});
    return {std::move(ones), {}};
  }
  journal.note("coil_maps", "espirit");
  // Only Cartesian lines fold an object onto itself, and with a field map there is no second set to offer.
  const Sampling& sampling = *batch.calibration().sampling;
  return espirit_maps(device, calibration_blocks(device, batch, journal), batch.shape, sets,
                      sampling.cartesian() != nullptr && sampling.times_s.empty(), journal);
}

}  // namespace mrirecon
