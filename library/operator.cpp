#include "operator_state.hpp"
#include "primitives/solvers/cg.hpp"
#include "engine/method_options.hpp"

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

void apply(OperatorState& state, void (OperatorState::*form)(const Value*, Value*, Index), std::span<const Complex> in,
           Index in_size, std::span<Complex> out, Index out_size, Stream stream) {
  const Index count = std::ssize(in) / in_size;
  if (count * in_size != std::ssize(in))
    throw Error(fmt::format("the input must have a multiple of {} elements, not {}", in_size, in.size()));
  check_size("the output", out.size(), count * out_size);
  if (count == 0) return;
  with_operands(state, in, out, stream,
                [&](const Call& /*call*/, const Value* from, Value* to) { (state.*form)(from, to, count); });
}

}  // namespace

Operator make_operator(const std::function<std::unique_ptr<OperatorState>()>& plan) {
  return Call::run(true, [&](const Call& /*call*/) {
    auto state = own(plan());
    state->device->trim();
    return Access::wrap<Operator>(std::move(state));
  });
}

void Operator::State::through_output(const Value* in, Value* out, Index count) {
  if (between_.size() == 0) between_ = Buffer<Value>(*device, output_size);
  for (Index i = 0; i < count; ++i) {
    forward(in + i * input_size, between_.data(), 1);
    adjoint(between_.data(), out + i * input_size, 1);
  }
}

std::int64_t Operator::input_size() const { return Access::state(*this).input_size; }

std::int64_t Operator::output_size() const { return Access::state(*this).output_size; }

std::string Operator::device() const { return Access::state(*this).device->name(); }

void Operator::forward(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), &State::forward, in, input_size(), out, output_size(), stream);
}

void Operator::adjoint(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), &State::adjoint, in, output_size(), out, input_size(), stream);
}

void Operator::normal(std::span<const Complex> in, std::span<Complex> out, Stream stream) const {
  apply(Access::state(*this), &State::normal, in, input_size(), out, input_size(), stream);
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
  check_size("the data", data.size(), state.output_size);
  check_size("the solution", x.size(), state.input_size);
  mrirecon::Options given;
  CgOutcome outcome{};
  with_operands(state, data, x, stream, [&](const Call& call, const Value* samples, Value* solution) {
    read_options(options, [&](CLI::App& app) {
      add_number(app, "--lambda", given.lambda, 0.0F, std::numeric_limits<float>::max(), "");
      add_stopping(app, given);
    });
    const int most = given.most_iterations();
    const float lambda = given.lambda.value_or(0);
    Buffer<Value> b(*state.device, state.input_size);
    state.adjoint(samples, b.data(), 1);
    ConjugateGradient solver(*state.device, state.input_size, 1, {most, given.tolerance});
    for (const auto form : {&State::normal, &State::through_output}) {
      outcome = solver
                    .solve([&](const Value* in, Value* out) { (state.*form)(in, out, 1); }, {&lambda, 1}, b.data(),
                           solution, [&](int done) { call.report(progress, static_cast<double>(done) / most); })
                    .front();
      if (!outcome.indefinite) return;
    }
    throw Error(
        "the solver broke down; check that the data are finite, and not too large or small for single precision");
  });
  using Record = Access::State<Convergence>;
  return Access::wrap<Convergence>(std::make_shared<Record>(Record{std::move(outcome.residuals), given.tolerance}));
}

}  // namespace mrirecon::v1
