#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/journal.hpp"
#include "recon/volume.hpp"

namespace mrirecon {

/// A fully sampled block of Cartesian k-space around the echo, for each channel. Where it lies in k-space does not
/// matter to the coil maps: a shift is a phase ramp common to all coils.
Volumes calibration_block(Device& device, const Frame& frame, Journal& journal);

/// Where the signal really peaks, in whole cycles per field of view. Gradient errors and a sloping field move it.
Shape find_echo(const Frame& frame);

}  // namespace mrirecon
