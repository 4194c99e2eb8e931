// Operators that change another's factor or the axes of its arrays.

#include "primitives/algebra/algebra_bodies.hpp"
#include "primitives/algebra/node.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/for_each.hpp"

namespace mrirecon {
namespace {

class ScaledNode final : public OperatorNode {
 public:
  ScaledNode(Complex factor, const LinearOperator& a)
      : OperatorNode(a.device(), a.domain(), a.range()), factor_(factor) {
    children = {a};
  }

  void apply(const Application& a) const override {
    const bool is_forward = a.side == Side::forward;
    children[0].node().apply(a);
    for_each(device, (is_forward ? range : domain).elements(), 1,
             algebra::MultiplyByFactor{is_forward ? factor_ : conj(factor_), a.out});
  }

  [[nodiscard]] Index scratch(Side side, bool /*add*/) const override {
    return children[0].node().scratch(side, false);
  }

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    return Complex{power(factor_), 0} * mrirecon::sandwich(children[0], middle);
  }

 private:
  Complex factor_;
};

class ReshapedNode final : public OperatorNode {
 public:
  ReshapedNode(const LinearOperator& a, const Axes& from, const Axes& to) : OperatorNode(a.device(), from, to) {
    children = {a};
  }

  void apply(const Application& a) const override { children[0].node().apply(a); }
  [[nodiscard]] bool adds(Side side) const override { return children[0].node().adds(side); }
  [[nodiscard]] Index scratch(Side side, bool add) const override { return children[0].node().scratch(side, add); }

  [[nodiscard]] std::optional<LinearOperator> sandwich(const LinearOperator* middle) const override {
    const LinearOperator& inner = children[0];
    if (middle == nullptr) return reshaped(inner.normal(), domain, domain);
    const LinearOperator fitted = reshaped(*middle, inner.range(), inner.range());
    return reshaped(mrirecon::sandwich(inner, &fitted), domain, domain);
  }
};

}  // namespace

LinearOperator operator*(Complex factor, const LinearOperator& a) { return make_operator<ScaledNode>(factor, a); }

LinearOperator reshaped(const LinearOperator& a, const Axes& domain, const Axes& range) {
  if (domain.elements() != a.domain().elements() || range.elements() != a.range().elements()) {
    throw Error("an operator from {} to {} cannot be one from {} to {}", a.domain().text(), a.range().text(),
                domain.text(), range.text());
  }
  // An operator that gets its own axes back is itself again, so that its neighbours can still fuse with it.
  const LinearOperator& inner = dynamic_cast<const ReshapedNode*>(&a.node()) != nullptr ? a.node().children[0] : a;
  return inner.domain() == domain && inner.range() == range ? inner : make_operator<ReshapedNode>(inner, domain, range);
}

}  // namespace mrirecon
