#pragma once

#include "primitives/core/footprint.hpp"
#include "recon/fitting/echo_fit.hpp"

namespace mrirecon {

/// Minimises the sum of w (f - estimate)^2, with the median w at 1, plus `strength` times the squared differences
/// between neighbours. Where there is no signal that continues the map smoothly. By default the strength is the
/// variance of the estimate's noise over that of the field's own steps.
std::vector<float> smooth_field(Device& device, const Shape& shape, FieldEstimate estimate,
                                std::optional<float> strength, Journal& journal);
Footprint smoothing_footprint(const Shape& shape);

}  // namespace mrirecon
