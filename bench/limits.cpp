// The ceilings that the other benchmarks are read against.

#include <omp.h>

#include "harness.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon::bench {
namespace {

/// Multiply-adds on registers alone. How this scales with threads bounds how any arithmetic can: two threads on one
/// core share its units, and a chip slows its clock when every core is busy.
void arithmetic(benchmark::State& state, Device& device, int threads) {
  if (!device.is_cpu()) throw Error("only for the CPU");
  constexpr int chains = 12;
  constexpr Index steps = 20'000'000;
  const double seconds = measure(state, device, [&] {
#pragma omp parallel num_threads(threads)
    {
      float result = 0;
      simd::dispatch([&result, gain = 1 / static_cast<float>(threads + 1)]<int Lanes>() {
        simd::Floats<Lanes> sums[chains] = {};
        for (int i = 0; i < chains; ++i) sums[i] += static_cast<float>(i);
        for (Index step = 0; step < steps; ++step) {
#pragma GCC unroll 12
          for (auto& sum : sums) sum = sum * gain + gain;
        }
        for (const auto& sum : sums) result += simd::sum<Lanes>(sum);
      });
      benchmark::DoNotOptimize(result);
    }
  });
  state.counters["GFLOP/s"] = 2e-9 * chains * steps * simd::widest_lanes() * threads / seconds;
}

void copy(benchmark::State& state, Device& device) {
  constexpr Index bytes = Index{1} << 29;
  Buffer<char> both(device, 2 * bytes);
  both.zero();
  state.counters["GB/s"] =
      2e-9 * bytes / measure(state, device, [&] { device.copy(both.data(), both.data() + bytes, bytes); });
}

[[maybe_unused]] const bool limits_added = [] {
  add("limit/arithmetic-one-core", [](auto& state, auto& device) { arithmetic(state, device, 1); });
  add("limit/arithmetic", [](auto& state, auto& device) { arithmetic(state, device, omp_get_max_threads()); });
  add("limit/copy", copy);
  return true;
}();

}  // namespace
}  // namespace mrirecon::bench
