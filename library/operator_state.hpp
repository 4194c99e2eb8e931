#pragma once

#include <mutex>

#include "operands.hpp"
#include "primitives/solvers/normal_equations.hpp"

namespace mrirecon::v1 {

/// A linear operator with the device that it is planned on.
struct MRIRECON_HIDDEN Operator::State : Placement {
  using Value = mrirecon::Complex;

  /// An operator that can take several operands at once, as a transform takes channels, takes this many.
  static constexpr Index operands_at_once = 8;

  /// The forms of a map A whose outputs may have weights W.
  struct Forms {
    LinearOperator forward;
    /// W A, whose adjoint is the public one.
    LinearOperator weighted;
    /// A^H W A
    NormalForms normal;
    /// W itself, if there are weights.
    std::optional<LinearOperator> weights = {};
    /// A for several operands at once, along its slowest axis, where that is faster than one by one.
    std::optional<LinearOperator> several = {};

    static Forms of(const LinearOperator& a) { return {a, a, {a.normal(), mrirecon::adjoint(a) * a}}; }
  };

  explicit State(Placement placement) : Placement(std::move(placement)) {}

  /// What the forms refer to comes before them, and so outlives them.
  Buffer<Value> maps;
  std::optional<Forms> forms;
  bool has_built_normal = false;
  /// A progress callback may use the operator that calls it.
  std::recursive_mutex mutex;
};

using OperatorState = Access::State<Operator>;

/// The handle of the forms that `plan` makes, on the device that the options name. `more` are its other options.
Operator wrap_operator(const Options& options, const OptionTable& more,
                       const std::function<OperatorState::Forms(OperatorState&)>& plan);

}  // namespace mrirecon::v1
