#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Places Cartesian readouts on the grid, averages those that coincide, and removes readout oversampling.
Frame gather_lines(Device& host, ScanSource& source, const ScanLayout& layout, const Readouts& readouts,
                   Journal& journal);

/// Strings non-Cartesian readouts together, leaving out samples beyond the resolution of the output.
Frame gather_trajectory(Device& host, ScanSource& source, const ScanLayout& layout, const Readouts& readouts,
                        Journal& journal);

/// Throws if a kept sample is NaN or infinite.
void check_finite(const Acquisition& acquisition);

}  // namespace mrirecon
