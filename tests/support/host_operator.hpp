#pragma once

#include "primitives/algebra/node.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {

/// A Hermitian operator on any device that is computed on the host, in double precision.
class HostNode final : public OperatorNode {
 public:
  HostNode(Device& on, Index size, std::function<ExactVector(const ExactVector&)> map)
      : OperatorNode(on, {{"element", size}}, {{"element", size}}), map_(std::move(map)) {}

  void apply(const Application& a) const override {
    std::vector<Complex> values(domain.elements());
    device.copy(values.data(), a.in, values.size() * sizeof(Complex));
    device.copy(a.out, rounded(map_(exact(values))).data(), values.size() * sizeof(Complex));
  }

 private:
  std::function<ExactVector(const ExactVector&)> map_;
};

}  // namespace mrirecon::test
