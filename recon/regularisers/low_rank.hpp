#pragma once

#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// What `llr` means for the coefficients of a subspace. They are few, so the blocks are small. Dim tissue beside bright
/// differs from it only in weak singular values, which the nuclear norm would shrink until it took on its neighbour's
/// relaxation times. So once the convex problem is solved, the penalty is eased.
/// `coverage` is the sum of the density weights, which the default strength follows.
Regulariser llr_of_coefficients(const Shape& shape, Index coefficients, double coverage);

}  // namespace mrirecon
