#pragma once

#include <optional>

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The width in degrees of a wedge or cone of k-space that a trajectory leaves empty, if it stands out from the gaps
/// between its readouts. Spokes, interleaves or blades taken in order leave one when the scan is cut short. No misfit
/// shows it, since the wrong image fits the data that there are.
std::optional<double> empty_directions(const Sampling& trajectory);

}  // namespace mrirecon
