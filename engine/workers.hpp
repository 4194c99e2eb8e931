#pragma once

#include "engine/driver.hpp"

/// Slices share nothing, and one is too small to keep many cores busy or a GPU fed. So each goes whole to a worker. One
/// worker's reading then overlaps another's solving, and the caller's thread writes.
namespace mrirecon {

/// As many as there are threads and slices, and as the host has memory for.
Index count_workers(const Job& job, double host_bytes, bool on_gpu);

/// While this lasts, the calling thread has one worker's share of its OpenMP threads.
class ThreadShare {
 public:
  explicit ThreadShare(Index workers);
  ThreadShare(const ThreadShare&) = delete;
  ThreadShare& operator=(const ThreadShare&) = delete;
  ~ThreadShare();

 private:
  int before_;
};

/// The images, the journal and any error are those that one worker would have given.
void run_side_by_side(ScanSource& source, const Job& job, const SideInputs& inputs,
                      const std::function<Allotment()>& allot, Journal& journal, const Sink& sink);

}  // namespace mrirecon
