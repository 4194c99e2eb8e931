#pragma once

#include <optional>

#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// All that a pipeline needs to make some images of one slice. Data are whitened, compressed, and scaled to about 1 so
/// that their squares fit single precision whatever the scanner's units.
struct Batch {
  Shape shape{};
  Index channels = 0;
  std::vector<Frame> frames;
  /// The slice's place in the output, and each frame's.
  Index slice = 0;
  std::vector<Index> frame_numbers;
  std::vector<FrameKey> keys;
  /// Of each frame, if the header gives them.
  std::vector<double> echo_times_ms;
  std::vector<double> inversion_times_ms;
  /// Absent where it is the first frame, or is not needed.
  std::optional<Frame> other_calibration;
  /// [channel][voxel], empty unless the user gave maps. Times `map_gain` they have a root sum of squares of about 1.
  std::span<const Complex> supplied_maps;
  float map_gain = 1;
  /// Holds them, unless the user's array serves as it is.
  HostArray<Complex> own_maps;
  /// The anatomical prior on this grid, if there is one.
  std::vector<float> anatomy;
  /// The field map on this grid, if there is one, in the sign of the model that the samples obey.
  std::vector<float> off_resonance_hz;
  /// From that sign to the user's.
  float field_factor = 1;
  /// Of a stored sample, as scaled, if there was a noise scan.
  std::optional<double> noise_variance;
  /// Multiplies an image back into the scan's units.
  float image_scale = 1;

  [[nodiscard]] const Frame& calibration() const { return other_calibration ? *other_calibration : frames.front(); }
};

}  // namespace mrirecon
