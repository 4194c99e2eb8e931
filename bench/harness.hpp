#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <functional>
#include <random>
#include <string>

#include "primitives/core/buffer.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon::bench {

using Body = std::function<void(benchmark::State&, Device&)>;

/// Registers cpu/NAME and cuda/NAME. The latter is skipped where there is no GPU.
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

/// Reports the median wall time of `work` over `steps`, after one run to warm up, and returns it in seconds. It repeats
/// here rather than through the library, which would build the problem again each time.
inline double measure(benchmark::State& state, Device& device, const std::function<void()>& work, int steps = 1) {
  std::vector<double> seconds;
  for (double total = 0; seconds.size() < 4 || (total < 0.5 && seconds.size() < 200); total += seconds.back()) {
    device.wait();
    const auto start = std::chrono::steady_clock::now();
    work();
    device.wait();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin() + 1, seconds.end());
  const double median = seconds[(seconds.size() + 1) / 2] / steps;
  while (state.KeepRunning()) state.SetIterationTime(median);
  return median;
}

inline Buffer<Complex> random_complexes(Device& device, Index size) {
  std::minstd_rand engine(size);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<Complex> values(size);
  for (Complex& value : values) value = {uniform(engine), uniform(engine)};
  return to_device(device, values);
}

}  // namespace mrirecon::bench
