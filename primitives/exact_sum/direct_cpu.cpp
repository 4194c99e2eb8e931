#include <algorithm>

#include "primitives/exact_sum/variants.hpp"
#include "primitives/exact_sum/vector_phasor.hpp"

namespace mrirecon::exact {
namespace {

/// A vector's lanes are outputs, and the inputs stream past. Four channels share each sine and cosine.
class DirectOnCpu final : public ExactSum {
 public:
  DirectOnCpu(Device& /*device*/, const Spec& spec) : nodes_(spec), has_field_(spec.has_field()) {}

  void apply(const Complex* in, Complex* out, Index channels) override {
    const Index lanes = simd::widest_lanes();
    for (Index channel = 0; channel < channels;) {
      const Index group = channels - channel >= 4 ? 4 : 1;
      const Complex* from = in + channel * std::ssize(nodes_.inputs);
      Complex* to = out + channel * std::ssize(nodes_.outputs);
#pragma omp parallel for schedule(dynamic, 4)
      for (Index first = 0; first < std::ssize(nodes_.outputs); first += lanes) {
        simd::dispatch([&]<int Lanes>() {
          if (group == 4)
            return has_field_ ? sum<Lanes, 4, true>(from, first, to) : sum<Lanes, 4, false>(from, first, to);
          return has_field_ ? sum<Lanes, 1, true>(from, first, to) : sum<Lanes, 1, false>(from, first, to);
        });
      }
      channel += group;
    }
  }

 private:
  template <int Lanes, int Group, bool Field>
  void sum(const Complex* in, Index first, Complex* out) const {
    // Sums of this many terms are added to the total whole, which keeps rounding from building up.
    constexpr Index block = 512;
    // Adding and subtracting this rounds a float to a whole number.
    constexpr float rounder = 12582912;
    const Index inputs = std::ssize(nodes_.inputs);
    const Index count = std::min<Index>(Lanes, std::ssize(nodes_.outputs) - first);
    Places<Lanes> places;
    simd::Floats<Lanes> slopes{};
    for (int lane = 0; lane < count; ++lane) {
      places.set(lane, nodes_.outputs[first + lane].place);
      slopes[lane] = nodes_.outputs[first + lane].slope;
    }
    simd::Complexes<Lanes> totals[Group] = {};
    for (Index start = 0; start < inputs; start += block) {
      simd::Complexes<Lanes> sums[Group] = {};
      const Index end = std::min(start + block, inputs);
#pragma GCC unroll 2
      for (Index j = start; j < end; ++j) {
        simd::Floats<Lanes> turns;
        places.turns_with(nodes_.inputs[j].place, turns);
        if constexpr (Field) {
          turns += slopes * nodes_.inputs[j].slope;
          turns -= (turns + rounder) - rounder;
        }
        const auto wave = vector_phasor<Lanes>(turns);
#pragma GCC unroll 4
        for (int c = 0; c < Group; ++c) {
          const Complex value = in[c * inputs + j];
          sums[c] = {sums[c].re + wave.re * value.re - wave.im * value.im,
                     sums[c].im + wave.re * value.im + wave.im * value.re};
        }
      }
      for (int c = 0; c < Group; ++c) totals[c] += sums[c];
    }
    for (int c = 0; c < Group; ++c) {
      for (int lane = 0; lane < count; ++lane) {
        out[c * std::ssize(nodes_.outputs) + first + lane] = {totals[c].re[lane], totals[c].im[lane]};
      }
    }
  }

  Nodes nodes_;
  bool has_field_;
};

}  // namespace
}  // namespace mrirecon::exact

namespace mrirecon {

Variant<ExactSum> direct_sum_on_cpu() { return {"direct", construct<ExactSum, exact::DirectOnCpu>}; }

}  // namespace mrirecon
