#pragma once

#include "recon/context.hpp"
#include "recon/solver/penalty.hpp"
#include "recon/solver/signal_level.hpp"

namespace mrirecon {

/// Minimises |A x - d|^2 in the weighted norm plus the penalty, for every frame, by conjugate gradients. Records each
/// solve, and warns where the result does not fit the data.
Buffer<Complex> solve_least_squares(const WorkUnit& unit, std::span<const Frame> frames, Encoding& encoding,
                                    const Penalty& penalty, std::span<const SignalLevel> levels, Context& context);

}  // namespace mrirecon
