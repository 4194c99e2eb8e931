#pragma once

#include "recon/scan/roles.hpp"

/// Which counter means what. Both steps rewrite the source's counters, and its header's limits and diffusion table.
namespace mrirecon {

/// Moves counters onto the axes that the options name, and then onto those that the header implies: a diffusion
/// weighting becomes a set unless it has an axis, and the times that a pipeline fits become contrasts.
void assign_axes(ScanSource& source, const ReadingOptions& options, Journal& journal);

/// Where the header lists several echoes and the readouts count none, numbers the repeats of each line as contrasts.
/// Throws if lines repeat in another number.
void count_echoes(ScanSource& source, const Roles& roles, bool cartesian, Journal& journal);

}  // namespace mrirecon
