#pragma once

#include "engine/kept_calibrations.hpp"
#include "engine/memory.hpp"

namespace mrirecon {

/// All calls come from the thread that runs the job, so a sink needs no lock.
struct Sink {
  /// Gets each image once, on the layout's image matrix, by its place among the job's series, the layout's slices and
  /// that series' frames.
  std::function<void(Index series, Index slice, Index frame, std::span<const Complex> image)> on_image;
  /// Gets the fraction of the job that is done, which never falls. May be empty, and may throw to stop the work.
  std::function<void(double)> on_progress = {};
};

/// An open device, with the plans that its last job left.
struct Engine {
  explicit Engine(std::unique_ptr<Device> opened) : device(std::move(opened)), planner(*device) {}

  std::unique_ptr<Device> device;
  FourierPlanner planner;
};

/// What a job is given to work with.
struct Allotment {
  Device& device;
  double budget_bytes;
  Fit fit;
  /// Plans that outlast the job, or null.
  FourierPlanner* planner = nullptr;
  /// Is told if the job is fitted again, because the object turns out to need a second set of coil maps.
  std::function<void(const Fit&)> on_refit = {};
  /// How many of the job's workers may solve at once. The budget and the fit are those of each.
  Index solvers = 1;
};

/// Runs a job: reads each batch, calibrates it unless that has been done, solves, and hands the images to the sink.
/// Files, streams, ranks and real-time frames all come through here. `allot` is called once the first batch has been
/// read, so that a GPU can start meanwhile.
void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs, const std::function<Allotment()>& allot,
                 Journal& journal, const Sink& sink, KeptCalibrations* kept = nullptr);

/// The same on a device that is open, with all of its memory.
void reconstruct(ScanSource& source, const Job& job, const SideInputs& inputs, Device& device, Journal& journal,
                 const Sink& sink);

}  // namespace mrirecon
