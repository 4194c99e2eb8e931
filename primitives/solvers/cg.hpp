#pragma once

#include <functional>
#include <span>
#include <vector>

#include "primitives/solvers/recurrence.hpp"
#include "primitives/core/buffer.hpp"

namespace mrirecon {

/// y = A x for a whole batch, on device arrays.
using LinearMap = std::function<void(const Complex* x, Complex* y)>;

struct StopRule {
  int iterations;
  /// The residual relative to the right-hand side. 0 runs every iteration.
  float tolerance;
};

struct CgOutcome {
  /// The relative residual after each iteration that the item ran.
  std::vector<float> residuals;
  bool indefinite;
};

/// Solves (A + shift) x = b from x = 0 for a batch of Hermitian positive systems. Each item stops by itself, so its
/// result does not depend on the others.
class ConjugateGradient {
 public:
  ConjugateGradient(Device& device, Index size, Index batch, const StopRule& stop);

  /// `shifts` has a value for each item. `on_iteration` gets the number queued so far.
  std::vector<CgOutcome> solve(const LinearMap& apply, std::span<const float> shifts, const Complex* b, Complex* x,
                               const std::function<void(int)>& on_iteration = {});

  /// The same in parts, for work that is replayed: `queue` runs every iteration, and never touches the host.
  void set_shifts(std::span<const float> shifts);
  void queue(const LinearMap& apply, const Complex* b, Complex* x);

 private:
  void start(const Complex* b, Complex* x);
  void step(const LinearMap& apply, int done, Complex* x);
  std::vector<CgState> fetch_states(Index first, Index count);

  Device& device_;
  Index batch_;
  StopRule stop_;
  std::unique_ptr<CgRecurrence> recurrence_;
  Buffer<Complex> residual_;
  Buffer<Complex> direction_;
  Buffer<Complex> product_;
  /// [iteration][item]
  Buffer<CgState> states_;
};

}  // namespace mrirecon
