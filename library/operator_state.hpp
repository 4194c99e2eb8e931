#pragma once

#include <set>

#include "callbacks.hpp"
#include "operands.hpp"
#include "primitives/solvers/normal_equations.hpp"

namespace mrirecon::v1 {

/// A linear operator with the queue that it is planned on.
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
    /// W itself, or nothing for ones.
    std::optional<LinearOperator> weights = {};
    /// A for several operands at once, along its slowest axis, where that is faster than one by one.
    std::optional<LinearOperator> several = {};

    static Forms of(const LinearOperator& a) { return {a, a, {a.normal(), mrirecon::adjoint(a) * a}}; }
  };

  explicit State(Placement placement) : Placement(std::move(placement)), locks{mutex} {}

  /// What the forms refer to comes before them, and so outlives them.
  std::vector<std::shared_ptr<const State>> parts;
  std::shared_ptr<const void> kept;
  Buffer<Value> maps;
  std::optional<Forms> forms;

  /// Makes the forms again on another queue of the same processor. Only an operator without plans of its own can.
  std::function<Forms(const Placement&)> remake;
  /// Makes the forms for so many operands in one array, if there is a faster way than one by one.
  std::function<Forms(Index operands)> for_several;
  /// Whether it or any of its parts has plans, and so is best left on its own queue.
  bool has_plans = true;
  bool has_weights = false;
  /// The operator that this is the adjoint of, or null.
  const State* adjoint_of = nullptr;
  bool has_built_normal = false;
  /// Those of all its queues, in the one order in which every call takes them.
  std::set<std::shared_ptr<std::recursive_mutex>> locks;
};

using OperatorState = Access::State<Operator>;

/// The handle of the forms that `plan` makes, on the device that the options name. `more` are its other options.
Operator wrap_operator(const Options& options, const OptionTable& more,
                       const std::function<OperatorState::Forms(OperatorState&)>& plan);

/// The forms of an encoding A, given the same with the square roots of its weights W. `weights` is W, or nothing for
/// ones. They take so many channels at once.
OperatorState::Forms encoding_forms(const LinearOperator& a, const LinearOperator& rooted,
                                    const std::optional<LinearOperator>& weights, Index channels_at_once,
                                    bool is_exact);

/// Holds the locks of an operator's queues.
std::vector<std::unique_lock<std::recursive_mutex>> lock_queues(const OperatorState& state);

/// Runs `work(call, in, out)` on the device's view of the two arrays.
template <class Work>
void with_operands(OperatorState& state, std::span<const Complex> in, std::span<Complex> out, Stream stream,
                   const Work& work) {
  Call::run(!state.device->is_cpu(), [&](const Call& call) {
    const auto held = lock_queues(state);
    const OperatorCall scope(call, stream);
    Call::use_threads(state.threads);
    Operands operands(*state.device, stream);
    const auto* from = operands.input<OperatorState::Value>(in);
    work(call, from, operands.output<OperatorState::Value>(out));
    operands.finish();
  });
}

/// The kernels are built on first use, since they take longer than a transform.
const NormalForms& normal_forms(OperatorState& state);

/// The number of operands in an input. Throws unless it is whole, and the output has room for as many.
Index count_operands(std::size_t in, Index each_in, std::size_t out, Index each_out);

}  // namespace mrirecon::v1
