#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Throws if there are references for a multiple of the slices that are imaged, as in simultaneous multi-slice.
void refuse_collapsed_slices(Index calibrated, Index imaged);

/// The direction is that of the first.
void sort_along_slice_direction(std::vector<Slice>& slices);

/// Deals the readouts into slices and images, and orders the slices in space.
std::vector<Slice> sort_into_slices(const ScanSource& source, const Roles& roles, const Grid& grid, Journal& journal);

}  // namespace mrirecon
