#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Images of one slice that share their coil maps, and are few enough to solve as one batch.
struct UnitPlan {
  Index slice;
  std::vector<FrameKey> images;
  /// What the coil maps come from.
  Readouts calibration;
  /// In one channel of any image, once readout oversampling is removed.
  Index most_samples = 0;
};

/// Whether readouts sample the centre of k-space well enough to calibrate from.
bool fills_centre(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts);

/// Which images of a slice a pipeline needs together.
enum class Grouping {
  none,
  contrasts,
  /// All repetitions and phases.
  time,
  contrasts_and_time
};

/// `most_images` holds only without a grouping.
std::vector<UnitPlan> plan_units(const ScanSource& source, const ScanLayout& layout, Index most_images = 16,
                                 Grouping grouping = Grouping::none);

}  // namespace mrirecon
