#pragma once

#include "primitives/cg/cg.hpp"
#include "recon/context.hpp"
#include "recon/solver/signal_level.hpp"

namespace mrirecon {

/// What a solver made of one right-hand side b = A^H W d.
struct Solution {
  Buffer<Complex> images;
  /// For each frame.
  std::vector<CgOutcome> outcomes;
  std::vector<float> lambdas;
};

/// Runs `solve(b)`, and again through the samples if the Toeplitz form of a field let it diverge. Records the solve of
/// each frame, and warns where the result does not fit the data.
Buffer<Complex> solve_and_judge(const WorkUnit& unit, std::span<const Frame> frames, Encoding& encoding,
                                std::span<const SignalLevel> levels, Context& context,
                                const std::function<Solution(const Buffer<Complex>& b)>& solve);

}  // namespace mrirecon
