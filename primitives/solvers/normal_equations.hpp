#pragma once

#include "primitives/solvers/solver.hpp"

namespace mrirecon {

/// The two forms of A^H A: the fast one, and the product itself, which no approximation makes indefinite.
struct NormalForms {
  LinearOperator fast;
  LinearOperator plain;
};

/// The terms of |A x - d|^2 = |d|^2 - 2 Re x^H b + x^H A^H A x, where b = A^H d. They need no return to the data.
struct SolvedProblem {
  SolveOutcome outcome;
  double x_b = 0;
  double x_normal_x = 0;
  /// Whether the fast form let the solution diverge, so that the plain one was used.
  bool fell_back = false;
};

/// Solves into `x` with one form of the normal operator, and returns how each problem went.
using SolveWith = std::function<std::vector<SolveOutcome>(const LinearOperator& normal, Complex* x)>;

/// Solves by the fast form, and then by the plain one for the problems that diverged: an approximation that is not
/// quite positive lets a solution grow where the true operator would forbid it. `data_energies` has |d|^2 for each
/// problem. If they are `coupled`, all fall back when one does.
std::vector<SolvedProblem> solve_with_fall_back(const NormalForms& normal, const Complex* b,
                                                std::span<const double> data_energies, bool coupled,
                                                const SolveWith& solve, Complex* x);

/// What that takes, given what `solve` does. The operators' plans are left out.
Footprint fall_back_footprint(const NormalForms& normal, const Footprint& solve);

}  // namespace mrirecon
