#pragma once

#include "primitives/solvers/cg.hpp"

namespace mrirecon {

/// Minimises x^H H x / 2 - Re x^H b + R(x) by accelerated proximal gradient steps (Beck and Teboulle, SIAM J. Imaging
/// Sci. 2:183, 2009). The items of a batch share their step size, and stop together.
struct Fista {
  Device& device;
  Index size;
  Index batch;
  /// H, which is Hermitian and not negative.
  LinearMap normal;
  /// The proximal step of `factor` times R, between distinct arrays. It may change `in`.
  std::function<void(Complex* in, float factor, Complex* out)> shrink;
  /// A residual is the length of a step, over that of the first step without R.
  StopRule stop;
  std::function<void(int done)> on_iteration = {};

  /// From x = 0. `largest` is a guess at the norm of H, and is raised if the iteration grows.
  std::vector<CgOutcome> solve(const Complex* b, float largest, Complex* x) const;

  /// By a few power iterations, so it errs low.
  [[nodiscard]] float estimate_norm(const Complex* b) const;
};

}  // namespace mrirecon
