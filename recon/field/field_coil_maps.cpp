#include "recon/field/field_coil_maps.hpp"

namespace mrirecon {

CoilMaps coil_maps_under(OffResonance* field, const WorkUnit& unit, std::optional<Index> sets, Context& context) {
  if (field == nullptr || !unit.supplied_maps.empty() || unit.channels == 1)
    return coil_maps_for(context.device, unit, sets, context.journal);
  const auto host = open_cpu();
  WorkUnit calibration{unit.shape, unit.channels};
  calibration.frames.push_back(
      field->demodulated(*context.planner.plan({&unit.calibration(), 1}).front(), unit.calibration(), *host));
  return coil_maps_for(context.device, calibration, sets, context.journal);
}

}  // namespace mrirecon
