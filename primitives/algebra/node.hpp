#pragma once

#include <functional>

#include "primitives/algebra/linear_operator.hpp"

namespace mrirecon {

enum class Side { forward, adjoint };

/// One application of an operator, on device arrays.
struct Application {
  Side side;
  const Complex* in;
  Complex* out;
  /// It has the elements that the node asked for.
  Complex* scratch;
  /// Whether the result is added to `out`. A node sees this only on a side where it `adds`.
  bool add = false;
};

/// What a new kind of operator implements. Only `apply` is needed; the rest lets it say what it knows better.
class OperatorNode {
 public:
  OperatorNode(Device& on, Axes from, Axes to) : device(on), domain(std::move(from)), range(std::move(to)) {}
  OperatorNode(const OperatorNode&) = delete;
  OperatorNode& operator=(const OperatorNode&) = delete;
  virtual ~OperatorNode() = default;

  /// Only queues work. The resources have been prepared.
  virtual void apply(const Application& a) const = 0;

  [[nodiscard]] virtual bool adds(Side /*side*/) const { return false; }
  [[nodiscard]] virtual Index scratch(Side /*side*/, bool /*add*/) const { return 0; }
  /// The work of one application, in seconds of one core.
  [[nodiscard]] virtual double seconds() const;
  [[nodiscard]] virtual bool has(Trait trait) const;

  /// As `LinearOperator::part`, for an axis that the node has. By default that is an error.
  [[nodiscard]] virtual LinearOperator part(std::string_view axis, Index first, Index count) const;

  /// A^H M A, if the node knows a faster form than that product. A null `middle` stands for the identity.
  [[nodiscard]] virtual std::optional<LinearOperator> sandwich(const LinearOperator* /*middle*/) const { return {}; }

  /// The block-diagonal operator of some blocks, of which this is the first, if one plan can apply them all at once.
  [[nodiscard]] virtual std::optional<LinearOperator> side_by_side(std::string_view /*axis*/,
                                                                   std::span<const LinearOperator> /*blocks*/) const {
    return {};
  }

  /// The extent of an axis of the domain, the range or an array between factors. It is 0 if there is none.
  [[nodiscard]] Index extent(std::string_view axis) const;

  Device& device;
  const Axes domain;
  const Axes range;
  /// The constructor fills in these two. Resources are prepared in their order.
  std::vector<LinearOperator> children;
  std::vector<std::shared_ptr<Resource>> resources;
};

template <class Node, class... Arguments>
LinearOperator make_operator(Arguments&&... arguments) {
  return LinearOperator(std::make_shared<Node>(std::forward<Arguments>(arguments)...));
}

// The rest is for nodes that are made of others.

/// Applies a node, and adds for one that cannot. That takes `scratch_of` elements.
void apply_node(const OperatorNode& node, const Application& a);
Index scratch_of(const OperatorNode& node, Side side, bool add);

/// Rounds a number of elements up, so that an array which follows them in the scratch is aligned for any kernel.
inline Index aligned(Index elements) { return ceil_div(elements, 32) * 32; }

/// A^H M A in the fastest form that A knows.
LinearOperator sandwich(const LinearOperator& a, const LinearOperator* middle);

/// The axis along which an operator is block-diagonal. It is empty for any other.
std::string_view block_axis(const LinearOperator& a);

/// The operator whose blocks are `change` of those of `a`, or `change(a)` if it has none. A block that repeats is
/// changed once.
LinearOperator map_blocks(const LinearOperator& a, const std::function<LinearOperator(const LinearOperator&)>& change);

}  // namespace mrirecon
