#pragma once

#include "recon/solver/judgement.hpp"
#include "recon/regularisers/penalty.hpp"

namespace mrirecon {

/// Minimises |A x - d|^2 in the weighted norm plus the penalty, for every frame, by conjugate gradients.
Solution solve_least_squares(const Buffer<Complex>& b, Encoding& encoding, const Penalty& penalty, Context& context);

}  // namespace mrirecon
