#pragma once

#include <functional>
#include <vector>

#include "primitives/algebra/linear_operator.hpp"

/// What the solvers share. Each solves a batch of problems whose unknowns follow one another, in the domain of one
/// operator that does not couple them. What a problem comes to does not depend on the others in its batch.

namespace mrirecon {

struct StopRule {
  int iterations;
  /// The residual relative to the right-hand side. 0 runs every iteration.
  float tolerance;
};

/// Whether a solver starts from zero, or from the first guess that its solution holds.
enum class Start { zero, guess };

/// Gets the number of iterations queued so far. It may throw, to stop the work.
using OnIteration = std::function<void(int done)>;

struct SolveOutcome {
  /// The relative residual after each iteration that the problem ran.
  std::vector<float> residuals;
  /// The operator curved the wrong way, or gave values that are not finite.
  bool indefinite;
};

}  // namespace mrirecon
