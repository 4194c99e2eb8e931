#pragma once

#include <functional>

#include "recon/operators/fourier.hpp"
#include "recon/base/journal.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

/// What lasts from one work batch of a run to the next.
struct Context {
  Device& device;
  const Options& options;
  Journal& journal;
  FourierPlanner planner{device, {options.accuracy, options.fourier, options.voxel_basis}};
  /// Whether the job solves for its images, which for a map pipeline depends on the scan.
  bool iterative = false;
  /// What the device has beyond the job's predicted needs.
  double spare_bytes = INFINITY;
  /// Gets a fraction of the current batch that is done, at every stage and iteration. It may throw, to stop the work.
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
