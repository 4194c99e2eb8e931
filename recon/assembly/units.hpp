#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Images of one slice that share their coil maps, and are few enough to solve as one batch.
struct UnitPlan {
  Index slice;
  std::vector<FrameKey> images;
  /// What the coil maps come from.
  Readouts calibration;
};

std::vector<UnitPlan> plan_units(const ScanSource& source, const ScanLayout& layout);

/// The samples of each channel in these readouts.
Index count_samples(const ScanSource& source, const Readouts& readouts);

}  // namespace mrirecon
