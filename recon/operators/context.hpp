#pragma once

#include <functional>

#include "recon/base/journal.hpp"
#include "recon/operators/fourier.hpp"

namespace mrirecon {

/// Where the steps of a reconstruction work, and whom they tell.
struct Context {
  Device& device;
  Journal& journal;
  FourierPlanner& planner;
  /// Gets the fraction of the current batch that is done, at every stage and iteration. It may throw, to stop the work.
  std::function<void(double)> on_progress = [](double /*fraction*/) {};

  /// Runs `work`, and books its time to a stage, with that of what it queued on the device.
  template <class Work>
  auto timed(const char* stage, const Work& work) {
    on_progress(0);
    return journal.timed(stage, [&] {
      if constexpr (std::is_void_v<decltype(work())>) {
        work();
        device.wait();
      } else {
        auto result = work();
        device.wait();
        return result;
      }
    });
  }
};

}  // namespace mrirecon
