#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// For straight spokes that start at the centre of k-space, as in UTE: how many samples late their gradient is. Nothing
/// for other readouts, or if no delay explains the samples markedly better than none.
std::optional<double> fit_late_start(ScanSource& source, const ScanLayout& layout, const Readouts& spokes,
                                     double fov_mm);

}  // namespace mrirecon
