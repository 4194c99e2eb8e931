#include <algorithm>
#include <numeric>
#include <vector>

#include "primitives/core/simd.hpp"
#include "primitives/solvers/recurrence.hpp"

namespace mrirecon {
namespace {

/// Vectors are cut into blocks of this many floats whatever the number of threads, so sums come out the same.
constexpr Index block_floats = 4096;

class BlockedRecurrence final : public CgRecurrence {
 public:
  BlockedRecurrence(Device& /*device*/, const Spec& spec)
      : floats_(2 * spec.size),
        batch_(spec.batch),
        blocks_(ceil_div(floats_, block_floats)),
        parts_(batch_ * blocks_),
        curvature_(batch_),
        residual_(batch_) {}

  void measure(const Complex* residual, CgState* states) override {
    const auto* r = reinterpret_cast<const float*>(residual);
    sweep(residual_, [&](Index /*item*/) { return [=](Index i) { return r[i] * r[i]; }; });
    for (Index item = 0; item < batch_; ++item) states[item].residual = states[item].first_residual = residual_[item];
  }

  void step(const Vectors& vectors, const CgState* before, CgState* after) override {
    auto* x = reinterpret_cast<float*>(vectors.solution);
    auto* r = reinterpret_cast<float*>(vectors.residual);
    auto* p = reinterpret_cast<float*>(vectors.direction);
    const auto* q = reinterpret_cast<const float*>(vectors.product);
    sweep(curvature_, [&](Index item) {
      return [=, shift = before[item].shift](Index i) { return p[i] * (q[i] + shift * p[i]); };
    });
    sweep(residual_, [&](Index item) {
      return [=, shift = before[item].shift, alpha = before[item].step_length(curvature_[item])](Index i) {
        if (alpha > 0) {
          x[i] += alpha * p[i];
          r[i] -= alpha * (q[i] + shift * p[i]);
        }
        return r[i] * r[i];
      };
    });
    for (Index item = 0; item < batch_; ++item)
      after[item] = before[item].after_step(curvature_[item], residual_[item]);
    sweep(curvature_, [&](Index item) {
      return [=, beta = after[item].carry_over(before[item]), overshoot = after[item].overshoot](Index i) {
        if (overshoot > 0) x[i] -= overshoot * p[i];
        p[i] = r[i] + beta * p[i];
        return 0.0F;
      };
    });
  }

 private:
  /// Runs `body_for(item)` on every float of each item, and sums what it returns.
  template <class BodyFor>
  void sweep(std::vector<double>& sums, const BodyFor& body_for) {
#pragma omp parallel for if (batch_ * blocks_ > 4)
    for (Index block = 0; block < batch_ * blocks_; ++block) {
      const Index item = block / blocks_;
      const Index first = item * floats_ + block % blocks_ * block_floats;
      const Index end = std::min(first + block_floats, (item + 1) * floats_);
      simd::dispatch([&, first, end]<int Lanes>() {
        const auto body = body_for(item);
        simd::Floats<Lanes> sum{};
        Index i = first;
        for (; i + Lanes <= end; i += Lanes) {
          float terms[Lanes];
#pragma GCC ivdep
#pragma GCC unroll 1
          for (int lane = 0; lane < Lanes; ++lane) terms[lane] = body(i + lane);
          simd::Floats<Lanes> vector;
          simd::load<Lanes>(vector, terms);
          sum += vector;
        }
        for (; i < end; ++i) sum[0] += body(i);
        parts_[block] = simd::sum<Lanes>(sum);
      });
    }
    for (Index item = 0; item < batch_; ++item) {
      sums[item] = std::accumulate(parts_.begin() + item * blocks_, parts_.begin() + (item + 1) * blocks_, 0.0);
    }
  }

  Index floats_;
  Index batch_;
  Index blocks_;
  std::vector<float> parts_;
  std::vector<double> curvature_;
  std::vector<double> residual_;
};

}  // namespace

std::unique_ptr<CgRecurrence> plan_cg_recurrence(Device& device, const CgRecurrence::Spec& spec) {
  return select<CgRecurrence>(device, spec, {{"blocked", construct<CgRecurrence, BlockedRecurrence>}});
}

}  // namespace mrirecon
