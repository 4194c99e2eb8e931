// The product of two operators, and the adjoint of one.

#include <algorithm>
#include <map>

#include "primitives/algebra/node.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

Side opposite(Side side) { return side == Side::forward ? Side::adjoint : Side::forward; }

class AdjointNode final : public OperatorNode {
 public:
  explicit AdjointNode(const LinearOperator& a) : OperatorNode(a.device(), a.range(), a.domain()) { children = {a}; }

  void apply(const Application& a) const override { inner().apply({opposite(a.side), a.in, a.out, a.scratch, a.add}); }

  [[nodiscard]] bool adds(Side side) const override { return inner().adds(opposite(side)); }
  [[nodiscard]] Index scratch(Side side, bool add) const override { return inner().scratch(opposite(side), add); }

  [[nodiscard]] LinearOperator part(std::string_view axis, Index first, Index count) const override {
    return adjoint(children[0].part(axis, first, count));
  }

 private:
  [[nodiscard]] const OperatorNode& inner() const { return children[0].node(); }
};

class ProductNode final : public OperatorNode {
 public:
  ProductNode(const LinearOperator& left, const LinearOperator& right)
      : OperatorNode(left.device(), right.domain(), left.range()), between_(aligned(right.range().elements())) {
    children = {right, left};
  }

  void apply(const Application& a) const override {
    first(a.side).apply({a.side, a.in, a.scratch, a.scratch + between_});
    apply_node(last(a.side), {a.side, a.scratch, a.out, a.scratch + between_, a.add});
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

  [[nodiscard]] Index scratch(Side side, bool add) const override {
    return between_ + std::max(scratch_of(first(side), side, false), scratch_of(last(side), side, add));
  }

  [[nodiscard]] LinearOperator part(std::string_view axis, Index from, Index count) const override {
    // Where the axis is summed over and then spread again, every index on one side meets every index on the other.
    const auto has_axis = [&](const LinearOperator& factor) { return factor.node().extent(axis) > 0; };
    if (std::ranges::all_of(children, has_axis) && children[0].range().extent(axis) == 0)
      return OperatorNode::part(axis, from, count);
    const auto cut = [&](const LinearOperator& factor) {
      return has_axis(factor) ? factor.part(axis, from, count) : factor;
    };
    return cut(children[1]) * cut(children[0]);
  }

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    const LinearOperator inner = mrirecon::sandwich(children[1], middle);
    return mrirecon::sandwich(children[0], &inner);
  }

 private:
  [[nodiscard]] const OperatorNode& first(Side side) const { return children[side == Side::forward ? 0 : 1].node(); }
  [[nodiscard]] const OperatorNode& last(Side side) const { return first(opposite(side)); }

  Index between_;
};

LinearOperator block_by_block(const LinearOperator& left, const LinearOperator& right) {
  std::map<std::pair<const OperatorNode*, const OperatorNode*>, LinearOperator> made;
  std::vector<LinearOperator> products;
  for (std::size_t i = 0; i < blocks_of(left).size(); ++i) {
    const LinearOperator& a = blocks_of(left)[i];
    const LinearOperator& b = blocks_of(right)[i];
    products.push_back(made.emplace(std::pair(&a.node(), &b.node()), a * b).first->second);
  }
  return block_diagonal(block_axis(left), products);
}

}  // namespace

LinearOperator adjoint(const LinearOperator& a) {
  return map_blocks(a, [](const LinearOperator& block) {
    const bool is_adjoint = dynamic_cast<const AdjointNode*>(&block.node()) != nullptr;
    return is_adjoint ? block.node().children[0] : make_operator<AdjointNode>(block);
  });
}

LinearOperator operator*(const LinearOperator& left, const LinearOperator& right) {
  if (&left.device() != &right.device()) throw Error("the factors of an operator are on different devices");
  const auto left_blocks = blocks_of(left);
  const auto right_blocks = blocks_of(right);
  if (!left_blocks.empty() && block_axis(left) == block_axis(right) && left_blocks.size() == right_blocks.size())
    return block_by_block(left, right);
  if (left.domain() == right.range()) return make_operator<ProductNode>(left, right);
  if (!left_blocks.empty() && right.node().extent(block_axis(left)) == 0)
    return map_blocks(left, [&](const LinearOperator& block) { return block * right; });
  if (!right_blocks.empty() && left.node().extent(block_axis(right)) == 0)
    return map_blocks(right, [&](const LinearOperator& block) { return left * block; });
  throw Error("an operator that takes {} cannot follow one that gives {}", left.domain().text(), right.range().text());
}

}  // namespace mrirecon
