// The operators that have no plans, and so can join any other on its queue.

#include "mrirecon/algebra.hpp"
#include "operator_state.hpp"
#include "primitives/algebra/elementary.hpp"
#include "primitives/algebra/node.hpp"
#include "recon/operators/coils.hpp"

namespace mrirecon::v1 {
namespace {

/// The first three extents are an image's, and the others count its copies.
Axes checked_axes(const Shape& shape) {
  mrirecon::Shape image{1, 1, 1};
  Index elements = 1;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] < 1 || shape[axis] > (Index{1} << 40) / elements)
      throw Error("a shape's extents must be positive, and have at most 2^40 elements");
    elements *= shape[axis];
    if (axis < 3) image[axis] = shape[axis];
  }
  return elements > voxels(image) ? Axes::of(image).with("copy", elements / voxels(image)) : Axes::of(image);
}

/// `load` may fill the state's array, whose memory `make` then gets.
Operator plain_operator(const Options& options, const std::function<void(OperatorState&)>& load,
                        const std::function<LinearOperator(Device&, const mrirecon::Complex*)>& make) {
  return wrap_operator(options, {}, [&](OperatorState& state) {
    if (load) load(state);
    state.has_plans = false;
    state.remake = [make, values = state.maps.data()](const Placement& queue) {
      return OperatorState::Forms::of(make(*queue.device, values));
    };
    return state.remake(state);
  });
}

class FunctionNode final : public OperatorNode {
 public:
  struct Functions {
    Shape input;
    Shape output;
    Function forward;
    Function adjoint;
    Memory memory;
  };

  FunctionNode(Device& on, std::shared_ptr<const Functions> functions)
      : OperatorNode(on, checked_axes(functions->input), checked_axes(functions->output)),
        functions_(std::move(functions)) {}

  void apply(const Application& a) const override {
    const bool is_forward = a.side == Side::forward;
    const auto size_of = [](const Axes& axes) { return static_cast<std::size_t>(axes.elements()); };
    const OperatorCall& current = OperatorCall::current();
    call_on_arrays(current.call, device, functions_->memory, is_forward ? functions_->forward : functions_->adjoint,
                   {{reinterpret_cast<const Complex*>(a.in), size_of(is_forward ? domain : range)},
                    {reinterpret_cast<Complex*>(a.out), size_of(is_forward ? range : domain)},
                    is_forward ? functions_->input : functions_->output,
                    current.stream});
  }

 private:
  std::shared_ptr<const Functions> functions_;
};

}  // namespace

Operator identity(const Shape& shape, const Options& options) {
  return plain_operator(options, {}, [axes = checked_axes(shape)](Device& device, const mrirecon::Complex* /*values*/) {
    return mrirecon::identity(device, axes);
  });
}

Operator diagonal(const Shape& shape, std::span<const Complex> factors, const Options& options) {
  const Axes axes = checked_axes(shape);
  check_size("the factors", factors.size(), axes.elements());
  return plain_operator(
      options, [&](OperatorState& state) { state.maps = copy_finite(*state.device, "the factors", factors); },
      [axes](Device& device, const mrirecon::Complex* values) {
        return reshaped(coils(device, {axes.elements(), 1, 1}, values, 1), axes, axes);
      });
}

Operator function_operator(const Shape& input, const Shape& output, Function forward, Function adjoint, Memory memory,
                           const Options& options) {
  if (!forward || !adjoint) throw Error("an operator needs both a forward and an adjoint function");
  const auto functions = std::make_shared<FunctionNode::Functions>(
      FunctionNode::Functions{input, output, std::move(forward), std::move(adjoint), memory});
  return plain_operator(options, {}, [functions](Device& device, const mrirecon::Complex* /*values*/) {
    return make_operator<FunctionNode>(device, functions);
  });
}

Operator coil_maps(const Shape& image, std::span<const Complex> maps, const Options& options) {
  const mrirecon::Shape shape = checked_shape(image);
  const Index channels = count_maps(maps.size(), voxels(shape));
  return plain_operator(
      options, [&](OperatorState& state) { state.maps = copy_finite(*state.device, "the coil maps", maps); },
      [=](Device& device, const mrirecon::Complex* values) { return coils(device, shape, values, channels); });
}

}  // namespace mrirecon::v1
