#include "recon/coil_maps/coil_maps.hpp"

#include "recon/coil_maps/calibration.hpp"

namespace mrirecon {

CoilMaps coil_maps_for(Device& device, const WorkUnit& unit, Journal& journal) {
  if (!unit.supplied_maps.empty()) {
    journal.note("coil_maps", "supplied");
    return {to_device(device, unit.supplied_maps), {}};
  }
  if (unit.channels == 1) {
    journal.note("coil_maps", "single channel");
    return {to_device(device, std::vector<Complex>(voxels(unit.shape), {1, 0})), {}};
  }
  journal.note("coil_maps", "espirit");
  return espirit_maps(device, calibration_blocks(device, unit, journal), unit.shape, journal);
}

}  // namespace mrirecon
