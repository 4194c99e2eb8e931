#pragma once

#include "recon/imaging/least_squares.hpp"

namespace mrirecon {

/// Minimises an objective under all that is known of the scan: coil maps, a field map, simultaneous slices and the
/// phases of shots. Partial Fourier is then restored, and the phase referred to the echo time that the options give.
Imaging solve_sense(const Objective& objective, const Options& options, const Task& task);

/// What that needs, for a pipeline that does nothing more with the images.
Needs needs_of_sense(const Objective& objective, const Request& request);

}  // namespace mrirecon
