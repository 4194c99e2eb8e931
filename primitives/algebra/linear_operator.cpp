#include "primitives/algebra/linear_operator.hpp"

#include <algorithm>
#include <set>

#include "primitives/algebra/node.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

/// Calls `visit` for each resource of a node and of its children that is not in `seen` yet.
void visit_resources(const OperatorNode& node, std::set<const void*>& seen,
                     const std::function<void(Resource&)>& visit) {
  if (!seen.insert(&node).second) return;
  for (const LinearOperator& child : node.children) visit_resources(child.node(), seen, visit);
  for (const auto& resource : node.resources) {
    if (seen.insert(resource.get()).second) visit(*resource);
  }
}

Index largest_scratch(const OperatorNode& node) {
  return std::max(scratch_of(node, Side::forward, false), scratch_of(node, Side::adjoint, false));
}

Index results_of(const OperatorNode& node, Side side) {
  return (side == Side::forward ? node.range : node.domain).elements();
}

}  // namespace

struct LinearOperator::State {
  std::shared_ptr<const OperatorNode> node;
  bool is_prepared = false;
  Buffer<Complex> scratch = {};
};

LinearOperator::LinearOperator(std::shared_ptr<const OperatorNode> node)
    : state_(std::make_shared<State>(State{std::move(node)})) {}

const OperatorNode& LinearOperator::node() const { return *state_->node; }
Device& LinearOperator::device() const { return node().device; }
const Axes& LinearOperator::domain() const { return node().domain; }
const Axes& LinearOperator::range() const { return node().range; }
bool LinearOperator::has(Trait trait) const { return node().has(trait); }

LinearOperator LinearOperator::unprepared() const { return LinearOperator(state_->node); }

void LinearOperator::prepare_plans() const {
  std::set<const void*> seen;
  visit_resources(node(), seen, &Resource::prepare);
}

void LinearOperator::prepare() const {
  if (state_->is_prepared) return;
  prepare_plans();
  if (const Index size = largest_scratch(node()); size > 0) state_->scratch = Buffer<Complex>(device(), size);
  state_->is_prepared = true;
}

void LinearOperator::forward(const Complex* in, Complex* out) const {
  prepare();
  node().apply({Side::forward, in, out, state_->scratch.data()});
}

void LinearOperator::adjoint(const Complex* in, Complex* out) const {
  prepare();
  node().apply({Side::adjoint, in, out, state_->scratch.data()});
}

Footprint LinearOperator::footprint() const { return plans_footprint({*this}) + own_footprint(); }

Footprint LinearOperator::own_footprint() const {
  return held<Complex>(largest_scratch(node())) + Footprint{.seconds_each = node().seconds()};
}

Footprint plans_footprint(const std::vector<LinearOperator>& operators) {
  Footprint all;
  std::set<const void*> seen;
  for (const LinearOperator& each : operators)
    visit_resources(each.node(), seen, [&](const Resource& resource) { all += resource.footprint().applied(0); });
  return all;
}

LinearOperator LinearOperator::normal() const { return sandwich(*this, nullptr); }

LinearOperator LinearOperator::part(std::string_view axis, Index first, Index count) const {
  const Index extent = node().extent(axis);
  if (first < 0 || count < 1 || first + count > extent)
    throw Error("an operator with {} indices along {} has no {} from {} on", extent, axis, count, first);
  return count == extent ? *this : node().part(axis, first, count);
}

LinearOperator sandwich(const LinearOperator& a, const LinearOperator* middle) {
  if (auto known = a.node().sandwich(middle)) return *known;
  return adjoint(a) * (middle != nullptr ? *middle * a : a);
}

double OperatorNode::seconds() const {
  double sum = 0;
  for (const LinearOperator& child : children) sum += child.node().seconds();
  return sum;
}

bool OperatorNode::has(Trait trait) const {
  return std::ranges::any_of(children, [&](const LinearOperator& child) { return child.has(trait); });
}

LinearOperator OperatorNode::part(std::string_view axis, Index /*first*/, Index /*count*/) const {
  throw Error("the operator from {} to {} cannot be cut along {}", domain.text(), range.text(), axis);
}

Index OperatorNode::extent(std::string_view axis) const {
  if (const Index own = std::max(domain.extent(axis), range.extent(axis)); own > 0) return own;
  Index inner = 0;
  for (const LinearOperator& child : children) inner = std::max(inner, child.node().extent(axis));
  return inner;
}

Index scratch_of(const OperatorNode& node, Side side, bool add) {
  return add && !node.adds(side) ? aligned(results_of(node, side)) + node.scratch(side, false)
                                 : node.scratch(side, add);
}

void apply_node(const OperatorNode& node, const Application& a) {
  if (!a.add || node.adds(a.side)) return node.apply(a);
  const Index size = results_of(node, a.side);
  node.apply({a.side, a.in, a.scratch, a.scratch + aligned(size)});
  for_each(node.device, size, 1, vector::Blend<Complex>{a.out, 1, a.scratch, 1, a.out});
}

}  // namespace mrirecon
