#include "primitives/solvers/proximal.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/solvers/solver_bodies.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {
namespace {

class ProximalSum final : public ProximalMap {
 public:
  ProximalSum(Device& device, Index elements, std::vector<ShrinkageTerm> terms)
      : device_(device), elements_(elements), terms_(std::move(terms)) {}

  void start(std::span<const float> steps) override {
    planned_.clear();
    for (const ShrinkageTerm& term : terms_) {
      std::vector<float> thresholds = term.weights;
      for (std::size_t i = 0; i < thresholds.size(); ++i) thresholds[i] *= steps[i * steps.size() / thresholds.size()];
      planned_.push_back({term.plan(), to_device(device_, thresholds), {device_, terms_.size() > 1 ? elements_ : 0}});
      planned_.back().removed.zero();
    }
  }

  void apply(Complex* in, float factor, Complex* out) override {
    const std::size_t count = planned_.size();
    for (std::size_t i = 1; i < count; ++i)
      for_each(device_, elements_, 1, vector::Blend<Complex>{in, 1, planned_[i].removed.data(), -1, in});
    for (std::size_t i = 0; i < count; ++i) {
      planned_[i].shrinkage->apply(in, {planned_[i].thresholds.data(), factor}, out);
      if (count == 1) return;
      for_each(device_, elements_, 1,
               solvers::DykstraStep{out, planned_[(i + 1) % count].removed.data(), planned_[i].removed.data(), in});
    }
  }

  bool ease() override {
    return std::ranges::count_if(planned_, [](const Planned& each) { return each.shrinkage->ease(); }) > 0;
  }

 private:
  struct Planned {
    std::unique_ptr<Shrinkage> shrinkage;
    Buffer<float> thresholds;
    /// In a sum, this is what the term last removed.
    Buffer<Complex> removed;
  };

  Device& device_;
  Index elements_;
  std::vector<ShrinkageTerm> terms_;
  std::vector<Planned> planned_;
};

}  // namespace

std::unique_ptr<ProximalMap> proximal_sum(Device& device, Index elements, std::vector<ShrinkageTerm> terms) {
  return std::make_unique<ProximalSum>(device, elements, std::move(terms));
}

Footprint proximal_sum_footprint(Index elements, Index terms) {
  return held<Complex>(terms > 1 ? terms * elements : 0) + work_each(30, terms * elements);
}

}  // namespace mrirecon
