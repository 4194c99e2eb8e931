#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/base/journal.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {

/// The fully sampled block around the echo of a Cartesian frame, or nothing if that is too small to calibrate from.
std::optional<Volumes> central_block(const Frame& frame, Index most_samples, Index most_lines);

/// Fully sampled blocks of Cartesian k-space around the echo, for each channel and all of one shape. The first is the
/// calibration's. Others follow where the batch's frames show what it does not, such as tissue that it has nulled.
/// Where a block lies in k-space does not matter to the coil maps: a shift is a phase ramp common to all coils.
std::vector<Volumes> calibration_blocks(Device& device, const Batch& batch, Journal& journal);

}  // namespace mrirecon
