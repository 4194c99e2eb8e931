#include "operator_state.hpp"

namespace mrirecon::v1 {
namespace {

enum class Form { forward, adjoint, normal };

void apply(OperatorState& state, Form form, std::span<const Complex> in, std::span<Complex> out, Stream stream) {
  const OperatorState::Forms& forms = *state.forms;
  const Index in_size = (form == Form::adjoint ? forms.forward.range() : forms.forward.domain()).elements();
  const Index out_size = (form == Form::forward ? forms.forward.range() : forms.forward.domain()).elements();
  const Index count = count_operands(in.size(), in_size, out.size(), out_size);
  if (count == 0) return;
  with_operands(
      state, in, out, stream, [&](const Call& /*call*/, const mrirecon::Complex* from, mrirecon::Complex* to) {
        const auto [along, at_once] =
            form != Form::normal && forms.several ? forms.several->domain().slowest() : NamedAxis{"", 1};
        for (Index first = 0; first < count; first += at_once) {
          const LinearOperator a = at_once > 1 ? forms.several->part(along, 0, std::min(at_once, count - first))
                                   : form == Form::forward ? forms.forward
                                   : form == Form::adjoint ? forms.weighted
                                                           : normal_forms(state).fast;
          form == Form::adjoint ? a.adjoint(from + first * in_size, to + first * out_size)
                                : a.forward(from + first * in_size, to + first * out_size);
        }
      });
}

}  // namespace

std::vector<std::unique_lock<std::recursive_mutex>> lock_queues(const OperatorState& state) {
  std::vector<std::unique_lock<std::recursive_mutex>> held;
  held.reserve(state.locks.size());
  for (const auto& mutex : state.locks) held.emplace_back(*mutex);
  return held;
}

const NormalForms& normal_forms(OperatorState& state) {
  if (state.has_built_normal) return state.forms->normal;
  state.forms->normal.fast.prepare_plans();
  state.device->trim();
  state.has_built_normal = true;
  return state.forms->normal;
}

Index count_operands(std::size_t in, Index each_in, std::size_t out, Index each_out) {
  const Index count = static_cast<Index>(in) / each_in;
  if (count * each_in != static_cast<Index>(in))
    throw Error(fmt::format("the input must have a multiple of {} elements, not {}", each_in, in));
  check_size("the output", out, count * each_out);
  return count;
}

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

}  // namespace mrirecon::v1
