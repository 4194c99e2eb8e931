#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

#include "primitives/tuning/problems.hpp"
#include "primitives/tuning/timings.hpp"

namespace mrirecon::bench {

using Body = std::function<void(benchmark::State&, Device&)>;

/// Registers cpu/NAME and cuda/NAME. One that cannot run, for want of a GPU or of a variant, is skipped.
inline void add(const std::string& name, const Body& body) {
  for (const std::string kind : {"cpu", "cuda"}) {
    const auto run = [kind, body](benchmark::State& state) {
      try {
        body(state, *(kind == "cpu" ? open_cpu() : open_cuda(0)));
      } catch (const Error& error) {
        state.SkipWithError(error.what());
      }
    };
    benchmark::RegisterBenchmark(fmt::format("{}/{}", kind, name).c_str(), run)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond)
        ->Iterations(1);
  }
}

/// Reports the median wall time of `work` over `steps`, and returns it in seconds. It repeats here rather than through
/// the library, which would build the problem again each time.
inline double measure(benchmark::State& state, Device& device, const std::function<void()>& work, int steps = 1) {
  const double seconds = median_seconds(device, work, 0.3, 3) / steps;
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return seconds;
}

/// Reports the time over that of copying as many bytes as the work must at least read and write.
inline void compare_with_copy(benchmark::State& state, Device& device, double seconds, std::size_t bytes) {
  Buffer<char> both(device, static_cast<Index>(bytes));
  both.zero();
  const auto copy = [&] { device.copy(both.data(), both.data() + bytes / 2, bytes / 2); };
  state.counters["over_copy"] = seconds / median_seconds(device, copy, 0.05, 3);
}

}  // namespace mrirecon::bench
