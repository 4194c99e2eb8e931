#include "recon/operators/shot_phase.hpp"

#include "primitives/algebra/node.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/field_bodies.hpp"

namespace mrirecon {
namespace {

class ShotPhaseNode final : public OperatorNode {
 public:
  ShotPhaseNode(Device& on, const Axes& image, const std::shared_ptr<VoxelFactors>& phase)
      : OperatorNode(on, image, image), phase_(*phase) {
    resources = {phase};
  }

  void apply(const Application& a) const override {
    if (a.side == Side::forward) {
      a.add ? multiply<false, true>(a) : multiply<false, false>(a);
    } else {
      a.add ? multiply<true, true>(a) : multiply<true, false>(a);
    }
  }

  [[nodiscard]] bool adds(Side /*side*/) const override { return true; }

 private:
  template <bool Conjugate, bool Add>
  void multiply(const Application& a) const {
    for_each(device, domain.elements(), 1, field::Multiply<Conjugate, Add>{phase_.data(), a.in, a.out});
  }

  VoxelFactors& phase_;
};

}  // namespace

void VoxelFactors::build() {
  values_ = Buffer<Complex>(device_, size_);
  for_each(device_, size_, 1, vector::Fill{{1, 0}, values_.data()});
}

LinearOperator shot_phase(Device& device, const Axes& image, const std::shared_ptr<VoxelFactors>& phase) {
  return make_operator<ShotPhaseNode>(device, image, phase);
}

}  // namespace mrirecon
