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

/// If `whole_contrasts`, a unit is instead all contrasts of one image, however many they are.
std::vector<UnitPlan> plan_units(const ScanSource& source, const ScanLayout& layout, Index most_images = 16,
                                 bool whole_contrasts = false);

}  // namespace mrirecon
