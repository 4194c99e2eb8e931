#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Deals the readouts into slices and images, and orders the slices in space.
std::vector<Slice> sort_into_slices(const ScanSource& source, const Roles& roles, const Grid& grid, Journal& journal);

}  // namespace mrirecon
