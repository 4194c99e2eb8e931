#pragma once

#include <functional>

#include "pipelines/job.hpp"
#include "recon/volume.hpp"

namespace mrirecon {

struct Sink {
  /// Gets each image once, on the layout's image matrix, by its place among the layout's slices and frames.
  std::function<void(Index slice, Index frame, std::span<const Complex> image)> on_image;
  /// Gets the fraction of the job that is done. May be empty.
  std::function<void(double)> on_progress;
};

/// Runs a job, unit by unit. `device` is first called once a unit has been read, so a GPU can start meanwhile.
/// `coil_maps` may be null.
void reconstruct(ScanSource& source, const Job& job, const Volumes* coil_maps, const std::function<Device&()>& device,
                 Journal& journal, const Sink& sink);

}  // namespace mrirecon
