#pragma once

#include <atomic>
#include <exception>
#include <limits>
#include <mutex>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// An exception that leaves an OpenMP region ends the process. So a loop whose steps allocate or throw runs each under
/// `guard`, and calls `rethrow` after the region.
class FirstFailure {
 public:
  /// Skips `work` if a lower step has failed.
  template <class Work>
  void guard(Index step, const Work& work) {
    if (step > failed_) return;
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (step > failed_) return;
      failed_ = step;
      failure_ = std::current_exception();
    }
  }

  /// Throws what the lowest step threw, if any did.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::atomic<Index> failed_ = std::numeric_limits<Index>::max();
  std::mutex mutex_;
  std::exception_ptr failure_;
};

/// Calls `work(i)` for each i below `count`; each thread takes a run of neighbours. If calls throw, so does this, with
/// what the lowest i threw. A single call gets a team too, or a region inside it would start threads of its own.
template <class Work>
void in_parallel(Index count, const Work& work) {
  FirstFailure failure;
#pragma omp parallel for schedule(static)
  for (Index i = 0; i < count; ++i) failure.guard(i, [&] { work(i); });
  failure.rethrow();
}

/// Likewise `work(scratch, i)`, with a Scratch for each thread. A single call runs on the caller's.
template <class Scratch, class Work>
void in_parallel(Index count, const Work& work) {
  FirstFailure failure;
#pragma omp parallel if (count > 1)
  {
    Scratch scratch{};
#pragma omp for schedule(static)
    for (Index i = 0; i < count; ++i) failure.guard(i, [&] { work(scratch, i); });
  }
  failure.rethrow();
}

}  // namespace mrirecon
