#pragma once

#include <functional>

#include "engine/job.hpp"

namespace mrirecon {

/// No two calls overlap, so a sink needs no lock.
struct Sink {
  /// Gets each image once, on the layout's image matrix, by its place among the job's series, the layout's slices and
  /// that series' frames.
  std::function<void(Index series, Index slice, Index frame, std::span<const Complex> image)> on_image;
  /// Gets the fraction of the job that is done, which never falls. May be empty, and may throw to stop the work.
  std::function<void(double)> on_progress = {};
};

/// Runs a job, batch by batch. `open_device` is called once a batch has been read, so that a GPU can start meanwhile, and
/// may divide the job into smaller units. `kept_plans`, if given, carries plans from one job on a device to the next.
void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs,
                 const std::function<Device&()>& open_device, Journal& journal, const Sink& sink,
                 std::optional<FourierPlanner>* kept_plans = nullptr);

}  // namespace mrirecon
