#pragma once

#include "primitives/solvers/proximal.hpp"
#include "primitives/solvers/solver.hpp"

namespace mrirecon {

/// Minimises x^H H x / 2 - Re x^H b + R(x) by accelerated proximal gradient steps (Beck and Teboulle, SIAM J. Imaging
/// Sci. 2:183, 2009). H is Hermitian and not negative. A residual is the length of a step, over that of the first step
/// from zero without R.
struct Fista {
  const LinearOperator& h;
  ProximalMap& proximal;
  /// The unknowns are this many rows, each with its own residuals.
  Index rows;
  /// Whether the rows are one problem, with one step size and one stop. Otherwise each is a problem of its own.
  bool coupled;
  StopRule stop;
  /// One for each row in place of the stop rule's, or none.
  std::vector<float> tolerances = {};
  /// R starts nine times as strong, and the excess is multiplied by this in each iteration. With 0 there is none.
  float decay = 0.7F;

  /// Of the solver's own arrays, without the operator and the proximal map.
  static Footprint footprint(const Axes& domain, Index rows, Start start = Start::zero);

  /// The norm of H for each row, from five applications, so it errs low.
  [[nodiscard]] std::vector<float> estimate_norms(const Complex* b) const;

  /// Each row's step is the inverse of its entry of `norms`, which is raised if the iteration grows.
  std::vector<SolveOutcome> solve(const Complex* b, std::vector<float> norms, Complex* x, Start start = Start::zero,
                                  const OnIteration& on_iteration = {}) const;
};

}  // namespace mrirecon
