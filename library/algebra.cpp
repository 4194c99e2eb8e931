#include "mrirecon/algebra.hpp"

#include <algorithm>

#include "operator_state.hpp"
#include "primitives/algebra/elementary.hpp"
#include "primitives/algebra/node.hpp"

namespace mrirecon::v1 {
namespace {

using Forms = OperatorState::Forms;
using SharedOperator = std::shared_ptr<const OperatorState>;

Axes flat(Index elements) { return {{"element", elements}}; }

/// An operator that is planned on another queue of the same processor. The caller's stream orders the two.
class OnOtherQueue final : public OperatorNode {
 public:
  OnOtherQueue(Device& on, LinearOperator other)
      : OperatorNode(on, other.domain(), other.range()), other_(std::move(other)) {}

  void apply(const Application& a) const override {
    void* const stream = OperatorCall::current().stream.cuda;
    device.lead(stream);
    other_.device().follow(stream);
    a.side == Side::forward ? other_.forward(a.in, a.out) : other_.adjoint(a.in, a.out);
    other_.device().lead(stream);
    device.follow(stream);
  }

  [[nodiscard]] bool has(Trait trait) const override { return other_.has(trait); }

 private:
  LinearOperator other_;
};

/// The forms that `change` makes of each.
template <class Change>
Forms each_form(const Forms& a, const Change& change) {
  return {change(a.forward),
          change(a.weighted),
          {change(a.normal.fast), change(a.normal.plain)},
          a.weights ? std::optional(change(*a.weights)) : std::nullopt};
}

Forms with_axes(const Forms& a, const Axes& domain, const Axes& range) {
  return {reshaped(a.forward, domain, range),
          reshaped(a.weighted, domain, range),
          {reshaped(a.normal.fast, domain, domain), reshaped(a.normal.plain, domain, domain)},
          a.weights ? std::optional(reshaped(*a.weights, range, range)) : std::nullopt};
}

LinearOperator flattened(const LinearOperator& a) {
  return reshaped(a, flat(a.domain().elements()), flat(a.range().elements()));
}

/// A part's forms on a queue, for so many operands in one array.
Forms forms_on(const Placement& queue, const OperatorState& part, Index operands = 1) {
  const bool is_faster = operands > 1 && part.for_several;
  Forms forms = is_faster                     ? part.for_several(operands)
                : part.device == queue.device ? *part.forms
                : part.remake                 ? part.remake(queue)
                                              : *part.forms;
  if (&forms.forward.device() != queue.device.get())
    forms = each_form(forms, [&](const LinearOperator& a) { return make_operator<OnOtherQueue>(*queue.device, a); });
  if (operands == 1 || is_faster) return forms;
  return each_form(forms, [&](const LinearOperator& a) { return flattened(loop("operand", operands, flattened(a))); });
}

/// The operator that `recipe` makes from some others. It lives on the queue of the first that has plans.
Operator compose(const std::vector<Operator>& operators, const std::function<Forms(const Placement&)>& recipe,
                 bool has_weights) {
  std::vector<SharedOperator> parts;
  parts.reserve(operators.size());
  for (const Operator& each : operators) parts.push_back(Access::shared(each));
  const auto planned = std::ranges::find_if(parts, &OperatorState::has_plans);
  const Placement& queue = planned != parts.end() ? **planned : *parts.front();
  return Call::run(!queue.device->is_cpu(), [&](const Call& /*call*/) {
    auto state = own(std::make_unique<OperatorState>(queue));
    for (const SharedOperator& part : parts) {
      if (part->device->name() != queue.device->name())
        throw Error(fmt::format("one operator is on {} and another on {}", queue.device->name(), part->device->name()));
      state->locks.insert(part->locks.begin(), part->locks.end());
    }
    const auto held = lock_queues(*state);
    state->has_plans = planned != parts.end();
    state->has_weights = has_weights;
    state->parts = parts;
    state->remake = recipe;
    state->forms = recipe(*state);
    return Access::wrap<Operator>(std::move(state));
  });
}

Forms product_forms(const Forms& left, const Forms& right) {
  // The right factor keeps its own axes, by which it may fuse with the left one's normal form.
  const Forms fitted = with_axes(left, right.forward.range(), left.forward.range());
  const LinearOperator& inner = right.forward;
  const auto after_inner = [&](const LinearOperator& outer) { return outer * inner; };
  return {after_inner(fitted.forward),
          after_inner(fitted.weighted),
          {sandwich(inner, &fitted.normal.fast), mrirecon::adjoint(inner) * after_inner(fitted.normal.plain)},
          fitted.weights};
}

}  // namespace

Operator operator*(const Operator& left, const Operator& right) {
  const OperatorState* outer = &Access::state(left);
  const OperatorState* inner = &Access::state(right);
  if (outer->adjoint_of == inner) return normal(right);
  const Index operands = right.output_size() / left.input_size();
  if (operands * left.input_size() != right.output_size()) {
    throw Error(fmt::format("an operator that takes {} elements cannot follow one that gives {}", left.input_size(),
                            right.output_size()));
  }
  const auto recipe = [=](const Placement& queue) {
    return product_forms(forms_on(queue, *outer, operands), forms_on(queue, *inner));
  };
  return compose({left, right}, recipe, outer->has_weights);
}

Operator operator*(Complex factor, const Operator& map) {
  if (!std::isfinite(std::norm(factor))) throw Error("an operator's factor must be finite");
  const OperatorState* part = &Access::state(map);
  const auto recipe = [part, gain = mrirecon::Complex{factor.real(), factor.imag()}](const Placement& queue) {
    const Forms a = forms_on(queue, *part);
    const mrirecon::Complex square{power(gain), 0};
    return Forms{gain * a.forward, gain * a.weighted, {square * a.normal.fast, square * a.normal.plain}, a.weights};
  };
  return compose({map}, recipe, part->has_weights);
}

Operator operator+(const Operator& a, const Operator& b) {
  const OperatorState* first = &Access::state(a);
  const OperatorState* second = &Access::state(b);
  if (first->has_weights || second->has_weights) throw Error("operators with weights cannot be added");
  if (a.input_size() != b.input_size() || a.output_size() != b.output_size())
    throw Error("operators that are added must have the same sizes");
  const auto recipe = [=](const Placement& queue) {
    const LinearOperator one = forms_on(queue, *first).forward;
    return Forms::of(one + reshaped(forms_on(queue, *second).forward, one.domain(), one.range()));
  };
  return compose({a, b}, recipe, false);
}

Operator operator-(const Operator& a, const Operator& b) { return a + Complex(-1) * b; }

Operator adjoint(const Operator& map) {
  const OperatorState* part = &Access::state(map);
  Operator made = compose(
      {map}, [part](const Placement& queue) { return Forms::of(mrirecon::adjoint(forms_on(queue, *part).weighted)); },
      false);
  Access::state(made).adjoint_of = part;
  return made;
}

Operator normal(const Operator& map) {
  const OperatorState* part = &Access::state(map);
  return compose(
      {map}, [part](const Placement& queue) { return Forms::of(forms_on(queue, *part).normal.fast); }, false);
}

Operator stack(const std::vector<Operator>& rows) {
  if (rows.empty()) throw Error("a stack needs at least one operator");
  std::vector<const OperatorState*> parts;
  for (const Operator& row : rows) {
    if (row.input_size() != rows.front().input_size()) throw Error("the operators of a stack must take one input");
    parts.push_back(&Access::state(row));
  }
  const auto recipe = [parts](const Placement& queue) {
    const Axes domain = parts.front()->forms->forward.domain();
    std::vector<LinearOperator> forward;
    std::vector<LinearOperator> weighted;
    std::vector<LinearOperator> weights;
    std::optional<NormalForms> sum;
    for (const OperatorState* part : parts) {
      const Axes range = flat(part->forms->forward.range().elements());
      const Forms row = with_axes(forms_on(queue, *part), domain, range);
      forward.push_back(row.forward);
      weighted.push_back(row.weighted);
      weights.push_back(row.weights.value_or(mrirecon::identity(*queue.device, range)));
      sum = sum ? NormalForms{sum->fast + row.normal.fast, sum->plain + row.normal.plain} : row.normal;
    }
    const LinearOperator all = mrirecon::stack("row", forward);
    const Axes range = flat(all.range().elements());
    return Forms{reshaped(all, domain, range), reshaped(mrirecon::stack("row", weighted), domain, range), sum.value(),
                 flattened(block_diagonal("row", weights))};
  };
  return compose(rows, recipe, std::ranges::any_of(parts, &OperatorState::has_weights));
}

}  // namespace mrirecon::v1
