#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Images of one slice that share their coil maps, and are few enough to solve as one batch.
struct BatchPlan {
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

std::vector<BatchPlan> plan_batches(const ScanSource& source, const ScanLayout& layout,
                                 Grouping grouping = Grouping::none);

/// The same images, at most so many to a batch.
std::vector<BatchPlan> split_batches(const std::vector<BatchPlan>& units, Index most_images);

/// One of `parts` shares of whole units that have about as many images each. The first is never empty. Units are dealt
/// out in turn, since some slices take half as many iterations again as others.
std::vector<BatchPlan> share_of(const std::vector<BatchPlan>& units, Index part, Index parts);

}  // namespace mrirecon
