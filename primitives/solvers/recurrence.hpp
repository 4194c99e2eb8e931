#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The scalars of one system of a batch after some iteration. The rules that move them on serve both twins.
struct CgState {
  /// |r|^2, and |b|^2, which it starts from unless there is a first guess.
  double residual;
  double first_residual;
  /// The relative residual to stop at, and the multiple of the identity added to the operator.
  float tolerance;
  float shift;
  int iterations;
  bool running;
  /// The operator curved the wrong way along a direction, or gave values that are not finite.
  bool indefinite;
  int most_iterations;
  double least_residual = 1e300;
  /// How much of the last step to take back.
  float overshoot = 0;
  /// |p|^2, once a step has made it differ from |r|^2, and the greatest Rayleigh quotient of any direction so far.
  double direction = 0;
  double greatest_quotient = 0;
  bool stalled = false;

  /// Past the relative residual of 1e-12 a step would only stir rounding errors and denormals.
  [[nodiscard]] MRIRECON_HD bool can_move() const { return running && !stalled && residual > 1e-24 * first_residual; }

  [[nodiscard]] MRIRECON_HD double squared_direction() const { return direction > 0 ? direction : residual; }

  /// A singular system stalls far sooner: once the residual is small, the direction turns to the rounding errors that
  /// lie in the null space, and a step along it would grow without bound.
  [[nodiscard]] MRIRECON_HD bool stalls(double curvature) const {
    return least_residual < 1e-10 * first_residual && curvature < 1e-4 * greatest_quotient * squared_direction();
  }

  /// alpha, from the curvature p^H (A + shift) p.
  [[nodiscard]] MRIRECON_HD float step_length(double curvature) const {
    return can_move() && !stalls(curvature) && curvature > 0 ? static_cast<float>(residual / curvature) : 0.0F;
  }

  [[nodiscard]] MRIRECON_HD CgState after_step(double curvature, double new_residual) const {
    CgState next = *this;
    next.overshoot = 0;
    if (!running) return next;
    next.stalled = stalled || stalls(curvature);
    next.indefinite = next.can_move() && !(curvature > 0 && new_residual < 1e300);
    next.iterations += next.indefinite ? 0 : 1;
    if (step_length(curvature) > 0) {
      const double beta = new_residual / residual;
      const double quotient = curvature / squared_direction();
      next.residual = new_residual;
      next.direction = new_residual + beta * beta * squared_direction();
      if (quotient > greatest_quotient) next.greatest_quotient = quotient;
    }
    if (next.residual < least_residual) next.least_residual = next.residual;
    const double goal = first_residual * tolerance * tolerance;
    const bool is_done = tolerance > 0 && next.residual <= goal;
    next.running = !next.indefinite && next.iterations < most_iterations && !is_done;
    // The step that crosses the tolerance goes only as far as is sure to meet it. Otherwise a rounding error could
    // decide whether a whole step more is taken.
    if (is_done && residual > goal) {
      const double share = (residual - goal) / (residual - next.residual);
      next.overshoot = static_cast<float>(1 - share) * step_length(curvature);
      next.residual = (1 - share) * (1 - share) * residual + share * share * next.residual;
    }
    return next;
  }

  /// beta, on the state that follows `before`.
  [[nodiscard]] MRIRECON_HD float carry_over(const CgState& before) const {
    return can_move() ? static_cast<float>(residual / before.residual) : 0.0F;
  }
};

/// The vector work of conjugate gradients, with its scalars kept on the device. Arrays are [item][element].
class CgRecurrence : public Plan {
 public:
  struct Spec {
    Index size;
    Index batch;
  };
  struct Vectors {
    Complex* solution;
    Complex* residual;
    Complex* direction;
    /// The operator applied to the direction, without the shift.
    const Complex* product;
  };
  static constexpr const char* primitive_name = "cg";

  /// Fills in `residual` and `first_residual` of each item's state.
  virtual void measure(const Complex* residual, CgState* states) = 0;
  /// One iteration. An item that is not running keeps its solution.
  virtual void step(const Vectors& vectors, const CgState* before, CgState* after) = 0;
};

std::unique_ptr<CgRecurrence> plan_cg_recurrence(Device& device, const CgRecurrence::Spec& spec);

}  // namespace mrirecon
