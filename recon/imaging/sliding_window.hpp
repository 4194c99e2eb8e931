#pragma once

#include "recon/imaging/method.hpp"

namespace mrirecon {

struct WindowSettings {
  /// The frames in the window.
  Index frames;
  int iterations;
  float lambda;
  /// The contrasts and sets of a slice, each of which has a window of its own.
  Index series;
};

/// CG-SENSE on the frames of a non-Cartesian slice, one at a time as they come. Gridding is linear, so each frame is
/// gridded once, and a sliding window sums those coil images and kernels. The coil maps are a running mean of the coil
/// images, blurred and normalised. The solver starts from the last image, and all starts afresh when the slice has
/// moved by more than `voxel_mm / 2` or turned. The windows are kept with the slice's calibration.
Imaging sliding_window(const WindowSettings& settings, double voxel_mm, const Task& task);

}  // namespace mrirecon
