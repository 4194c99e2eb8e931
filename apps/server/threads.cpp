#include "server/threads.hpp"

#include <omp.h>

#include <thread>
#include <vector>

#include "primitives/core/error.hpp"

namespace mrirecon {

std::unique_lock<std::mutex> lock_thread_starts() {
  static std::mutex starts;
  return std::unique_lock(starts);
}

void start_team(int threads) {
  omp_set_num_threads(threads);
  if (threads == 1) return;
  const auto lock = lock_thread_starts();
  try {
    // The team needs one fewer, which leaves room for what other scans allocate meanwhile.
    std::mutex gate;
    std::vector<std::jthread> trial;
    const std::lock_guard closed(gate);
    trial.reserve(threads);
    for (int i = 0; i < threads; ++i) trial.emplace_back([&gate] { const std::lock_guard open(gate); });
  } catch (const std::system_error& error) {
    throw Error("the server cannot start the {} threads of a scan: {}; try again, or lower its --threads", threads,
                error.what());
  }
#pragma omp parallel
  {
#pragma omp barrier
  }
}

}  // namespace mrirecon
