#pragma once

#include "recon/solver/judgement.hpp"
#include "recon/solver/penalty.hpp"

namespace mrirecon {

/// Minimises half of |A x - d|^2 in the weighted norm and of the penalty, plus the options' sparse terms. If `alike`,
/// all frames get the same strength.
Solution solve_sparse(const Buffer<Complex>& b, Encoding& encoding, const Penalty& penalty,
                      std::span<const SignalLevel> levels, bool alike, Context& context);

}  // namespace mrirecon
