#pragma once

#include "recon/coil_maps/coil_maps.hpp"
#include "recon/field/off_resonance.hpp"

namespace mrirecon {

/// As `coil_maps_for`. Off-resonance moves signal away from the sensitivities that it was seen with, so with a field
/// the maps come from a demodulated calibration. `field` may be null.
CoilMaps coil_maps_under(OffResonance* field, const WorkUnit& unit, std::optional<Index> sets, Context& context);

}  // namespace mrirecon
