#pragma once

#include "primitives/solvers/recurrence.hpp"
#include "primitives/solvers/solver.hpp"

namespace mrirecon {

/// Solves (A + shift) x = b for Hermitian positive A, by conjugate gradients. Each problem stops by itself.
class ConjugateGradient {
 public:
  struct Settings {
    Index batch = 1;
    StopRule stop;
    /// One for each problem, or none for zeros. They cost nothing, unlike a term of the operator.
    std::vector<float> shifts = {};
    /// A lower limit on the iterations of each problem, or none.
    std::vector<int> iterations = {};
    /// A factor P of the preconditioner P P^H, which should be near the inverse of A + shift. The solver then works on
    /// P^H (A + shift) P, and residuals are measured after P^H.
    std::optional<LinearOperator> preconditioner = {};
    /// One for each problem in place of the stop rule's, or none.
    std::vector<float> tolerances = {};
  };

  ConjugateGradient(const LinearOperator& a, Settings settings);

  /// Of the solver's own arrays, without the operators.
  static Footprint footprint(const Axes& domain, const Settings& settings);

  std::vector<SolveOutcome> solve(const Complex* b, Complex* x, Start start = Start::zero,
                                  const OnIteration& on_iteration = {});

  /// The same for work that is replayed: it queues every iteration, and never touches the host.
  void queue(const Complex* b, Complex* x, Start start);

 private:
  void begin(const Complex* b, Complex* x, Start start);
  void step(int done, Complex* x);
  void end(Complex* x, Start start);
  std::vector<CgState> fetch_states(Index first, Index count);

  LinearOperator a_;
  Settings settings_;
  Device& device_;
  Index size_;
  std::unique_ptr<CgRecurrence> recurrence_;
  Buffer<float> shifts_;
  Buffer<Complex> residual_;
  Buffer<Complex> direction_;
  Buffer<Complex> product_;
  /// With a preconditioner: the unknowns before P, and the two arrays between P and P^H.
  Buffer<Complex> transformed_;
  /// [iteration][problem], and a last row for |b|^2.
  Buffer<CgState> states_;
};

}  // namespace mrirecon
