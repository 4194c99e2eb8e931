// Operators that apply others in turn: sums, stacks and block-diagonal ones.

#include <algorithm>
#include <map>

#include "primitives/algebra/node.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// Whether each child has a stretch of the domain to itself, and of the range. Otherwise all share the whole.
struct Division {
  bool domain;
  bool range;
};

class BlocksNode : public OperatorNode {
 public:
  BlocksNode(Axes from, Axes to, std::vector<LinearOperator> blocks, Division division)
      : OperatorNode(blocks.front().device(), std::move(from), std::move(to)), division_(division) {
    children = std::move(blocks);
    if (std::ranges::any_of(children, [&](const LinearOperator& child) { return &child.device() != &device; }))
      throw Error("the parts of an operator are on different devices");
  }

  void apply(const Application& whole) const override {
    const bool is_forward = whole.side == Side::forward;
    Application a = whole;
    for (const LinearOperator& child : children) {
      apply_node(child.node(), a);
      const Index domain_step = division_.domain ? child.domain().elements() : 0;
      const Index range_step = division_.range ? child.range().elements() : 0;
      a.in += is_forward ? domain_step : range_step;
      a.out += is_forward ? range_step : domain_step;
      a.add = whole.add || sums(whole.side);
    }
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

  [[nodiscard]] Index scratch(Side side, bool add) const override {
    Index most = 0;
    for (const LinearOperator& child : children) {
      most = std::max(most, scratch_of(child.node(), side, add));
      add = add || sums(side);
    }
    return most;
  }

 private:
  [[nodiscard]] bool sums(Side side) const { return !(side == Side::forward ? division_.range : division_.domain); }

  Division division_;
};

/// The axes of the blocks with a new slowest one, or one flat axis if they differ.
Axes joined(std::string_view axis, const std::vector<LinearOperator>& blocks,
            const Axes& (LinearOperator::*of)() const) {
  if (blocks.empty()) throw Error("an operator needs at least one block");
  const Axes& first = (blocks.front().*of)();
  if (first.extent(axis) > 0) throw Error("the blocks of an operator have the axis {} already", axis);
  Index elements = 0;
  bool are_alike = true;
  for (const LinearOperator& block : blocks) {
    elements += (block.*of)().elements();
    are_alike = are_alike && (block.*of)() == first;
  }
  return are_alike ? first.with(axis, std::ssize(blocks)) : Axes{{"element", elements}};
}

class SumNode final : public BlocksNode {
 public:
  SumNode(const LinearOperator& a, const LinearOperator& b)
      : BlocksNode(a.domain(), a.range(), {a, b}, {false, false}) {}

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    return children[0].part(along, first, count) + children[1].part(along, first, count);
  }
};

class StackNode final : public BlocksNode {
 public:
  StackNode(Axes from, Axes to, const std::vector<LinearOperator>& rows)
      : BlocksNode(std::move(from), std::move(to), rows, {false, true}) {}

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    if (middle != nullptr) return {};
    LinearOperator sum = children.front().normal();
    for (const LinearOperator& row : std::span(children).subspan(1)) sum = sum + row.normal();
    return sum;
  }
};

class BlockDiagonalNode final : public BlocksNode {
 public:
  BlockDiagonalNode(std::string_view along, Axes from, Axes to, const std::vector<LinearOperator>& blocks)
      : BlocksNode(std::move(from), std::move(to), blocks, {true, true}), axis(along) {}

  [[nodiscard]] LinearOperator part(std::string_view along, Index first, Index count) const override {
    if (along == axis) return block_diagonal(axis, {children.begin() + first, children.begin() + first + count});
    return map_blocks(block_diagonal(axis, children),
                      [&](const LinearOperator& block) { return block.part(along, first, count); });
  }

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    if (middle != nullptr) return {};
    const LinearOperator normals = map_blocks(block_diagonal(axis, children), &LinearOperator::normal);
    return blocks_of(normals).front().node().side_by_side(axis, blocks_of(normals)).value_or(normals);
  }

  std::string_view axis;
};

}  // namespace

LinearOperator operator+(const LinearOperator& a, const LinearOperator& b) {
  if (a.domain() != b.domain() || a.range() != b.range()) {
    throw Error("an operator from {} to {} cannot be added to one from {} to {}", a.domain().text(), a.range().text(),
                b.domain().text(), b.range().text());
  }
  return make_operator<SumNode>(a, b);
}

LinearOperator stack(std::string_view axis, const std::vector<LinearOperator>& operators) {
  const Axes range = joined(axis, operators, &LinearOperator::range);
  const Axes& domain = operators.front().domain();
  if (std::ranges::any_of(operators, [&](const LinearOperator& each) { return each.domain() != domain; }))
    throw Error("the operators of a stack must all take {}", domain.text());
  return make_operator<StackNode>(domain, range, operators);
}

std::vector<LinearOperator> rows_of(const LinearOperator& a) {
  return dynamic_cast<const StackNode*>(&a.node()) != nullptr ? a.node().children : std::vector{a};
}

LinearOperator block_diagonal(std::string_view axis, const std::vector<LinearOperator>& blocks) {
  return make_operator<BlockDiagonalNode>(axis, joined(axis, blocks, &LinearOperator::domain),
                                          joined(axis, blocks, &LinearOperator::range), blocks);
}

LinearOperator loop(std::string_view axis, Index extent, const LinearOperator& a) {
  return block_diagonal(axis, std::vector(extent, a));
}

std::string_view block_axis(const LinearOperator& a) {
  const auto* node = dynamic_cast<const BlockDiagonalNode*>(&a.node());
  return node != nullptr ? node->axis : std::string_view();
}

std::span<const LinearOperator> blocks_of(const LinearOperator& a) {
  return block_axis(a).empty() ? std::span<const LinearOperator>() : std::span(a.node().children);
}

LinearOperator map_blocks(const LinearOperator& a, const std::function<LinearOperator(const LinearOperator&)>& change) {
  if (blocks_of(a).empty()) return change(a);
  std::map<const OperatorNode*, LinearOperator> made;
  std::vector<LinearOperator> changed;
  for (const LinearOperator& block : blocks_of(a)) {
    const auto found = made.find(&block.node());
    changed.push_back((found != made.end() ? found : made.emplace(&block.node(), change(block)).first)->second);
  }
  return block_diagonal(block_axis(a), changed);
}

LinearOperator in_batches(const LinearOperator& a, std::string_view axis, Index most) {
  return map_blocks(a, [&](const LinearOperator& block) {
    const Index extent = block.node().extent(axis);
    if (extent <= most) return block;
    const Division division{block.domain().extent(axis) > 0, block.range().extent(axis) > 0};
    if (division.domain != block.domain().ends_with(axis) || division.range != block.range().ends_with(axis))
      throw Error("an operator can be computed in batches only along its slowest axis, which {} is not", axis);
    std::vector<LinearOperator> parts;
    for (Index first = 0; first < extent; first += most)
      parts.push_back(block.part(axis, first, std::min(most, extent - first)));
    return make_operator<BlocksNode>(block.domain(), block.range(), parts, division);
  });
}

}  // namespace mrirecon
