#include "engine/method_options.hpp"
#include "operator_state.hpp"
#include "primitives/solvers/cg.hpp"
#include "primitives/vector/dot.hpp"

namespace mrirecon::v1 {
namespace {

using Value = mrirecon::Complex;

/// Runs `work(call, in, out)` on the device's view of the two arrays.
template <class Work>
void with_operands(OperatorState& state, std::span<const Complex> in, std::span<Complex> out, Stream stream,
                   const Work& work) {
  Call::run(!state.device->is_cpu(), [&](const Call& call) {
    const std::lock_guard lock(state.mutex);
    Call::use_threads(state.threads);
    Operands operands(*state.device, stream);
    const auto* from = operands.input<Value>(in);
    work(call, from, operands.output<Value>(out));
    operands.finish();
  });
}

/// The kernels are built on first use, since they take longer than a transform.
const NormalForms& normal_forms(OperatorState& state) {
  state.forms->normal.fast.prepare_plans();
  if (!std::exchange(state.has_built_normal, true)) state.device->trim();
  return state.forms->normal;
}

enum class Form { forward, adjoint, normal };

void apply(OperatorState& state, Form form, std::span<const Complex> in, std::span<Complex> out, Stream stream) {
  const OperatorState::Forms& forms = *state.forms;
  const Index in_size = (form == Form::adjoint ? forms.forward.range() : forms.forward.domain()).elements();
  const Index out_size = (form == Form::forward ? forms.forward.range() : forms.forward.domain()).elements();
  const Index count = std::ssize(in) / in_size;
  if (count * in_size != std::ssize(in))
    throw Error(fmt::format("the input must have a multiple of {} elements, not {}", in_size, in.size()));
  check_size("the output", out.size(), count * out_size);
  if (count == 0) return;
  with_operands(state, in, out, stream, [&](const Call& /*call*/, const Value* from, Value* to) {
    const auto [along, at_once] =
        form != Form::normal && forms.several ? forms.several->domain().slowest() : NamedAxis{"", 1};
    for (Index first = 0; first < count; first += at_once) {
      const LinearOperator a = at_once > 1             ? forms.several->part(along, 0, std::min(at_once, count - first))
                               : form == Form::forward ? forms.forward
                               : form == Form::adjoint ? forms.weighted
                                                       : normal_forms(state).fast;
      form == Form::adjoint ? a.adjoint(from + first * in_size, to + first * out_size)
                            : a.forward(from + first * in_size, to + first * out_size);
    }
  });
}

/// d^H W d
double energy_of(const OperatorState& state, const Value* data) {
  const Index size = state.forms->forward.range().elements();
  if (!state.forms->weights) return real_dot(*state.device, data, data, size);
  Buffer<Value> weighted(*state.device, size);
  state.forms->weights->forward(data, weighted.data());
  return real_dot(*state.device, data, weighted.data(), size);
}

}  // namespace

Operator wrap_operator(const Options& options, const OptionTable& more,
                       const std::function<OperatorState::Forms(OperatorState&)>& plan) {
  return Call::run(true, [&](const Call& /*call*/) {
    auto state = own(std::make_unique<OperatorState>(Placement(options, more)));
    state->forms = plan(*state);
    state->forms->weighted.prepare_plans();
    state->device->trim();
    return Access::wrap<Operator>(std::move(state));
  });
}

std::int64_t Operator::input_size() const { return Access::state(*this).forms->forward.domain().elements(); }
std::int64_t Operator::output_size() const { return Access::state(*this).forms->forward.range().elements(); }
std::string Operator::device() const { return Access::state(*this).device->name(); }

void Operator::forward(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), Form::forward, in, out, stream);
}

void Operator::adjoint(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), Form::adjoint, in, out, stream);
}

void Operator::normal(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), Form::normal, in, out, stream);
}

struct MRIRECON_HIDDEN Convergence::State {
  std::vector<float> residuals;
  float tolerance;
};

std::vector<float> Convergence::residuals() const { return Access::state(*this).residuals; }

bool Convergence::reached_tolerance() const {
  const State& state = Access::state(*this);
  return state.residuals.empty() || state.residuals.back() <= state.tolerance;
}

Convergence Operator::solve(std::span<const Complex> data, std::span<Complex> x, const Options& options,
                            const Progress& progress, Stream stream) const {
  State& state = Access::state(*this);
  check_size("the data", data.size(), output_size());
  check_size("the solution", x.size(), input_size());
  mrirecon::Options given;
  SolveOutcome outcome{};
  with_operands(state, data, x, stream, [&](const Call& call, const Value* samples, Value* solution) {
    read_options(options, stopping_options(given) + OptionTable{number_option("lambda", given.lambda, 0.0F,
                                                                              std::numeric_limits<float>::max(), "")});
    const ConjugateGradient::Settings settings{
        1, {given.iterations.value_or(60), given.tolerance.value_or(default_tolerance)}, {given.lambda.value_or(0)}};
    Buffer<Value> b(*state.device, input_size());
    state.forms->weighted.adjoint(samples, b.data());
    const auto by_cg = [&](const LinearOperator& normal, Value* result) {
      return ConjugateGradient(normal, settings).solve(b.data(), result, Start::zero, [&](int done) {
        call.report(progress, static_cast<double>(done) / settings.stop.iterations);
      });
    };
    const NormalForms& normal = normal_forms(state);
    // Nobody asks for the misfit here, so a form that is not in doubt is checked only if the solver breaks down.
    const bool is_in_doubt = normal.fast.has(Trait::may_be_indefinite);
    if (!is_in_doubt) outcome = by_cg(normal.fast, solution).front();
    if (is_in_doubt || outcome.indefinite) {
      const double energy = energy_of(state, samples);
      outcome = solve_with_fall_back(normal, b.data(), {&energy, 1}, false, by_cg, solution).front().outcome;
    }
    if (outcome.indefinite)
      throw Error(
          "the solver broke down; check that the data are finite, and not too large or small for single precision");
  });
  using Record = Access::State<Convergence>;
  return Access::wrap<Convergence>(
      std::make_shared<Record>(Record{std::move(outcome.residuals), given.tolerance.value_or(default_tolerance)}));
}

}  // namespace mrirecon::v1
