#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/assembly/timing.hpp"

namespace mrirecon {

/// What the headers and a few readouts tell of a scan's batches. It bounds them all.
struct BatchOutline {
  Shape shape{};
  SamplingOutline sampling;
  /// The most different samplings in one batch.
  Index samplings = 1;
  /// The most samples of an ACS that has to be read beside a batch, and of any ACS.
  Index separate_acs_samples = 0;
  Index acs_samples = 0;
  /// When the samples of the first image are taken, if they are timed.
  TimeSpan times;
  /// The most averages of an image. Each is read by itself.
  Index averages = 1;
  /// Whether the later images of a batch fold exactly although the first does not, as when only that has a full centre.
  bool later_fold_exactly = false;
  /// The slices that are excited at once, and whether each may have a ghost of its own.
  Index slices = 1;
  bool may_have_ghosts = false;
  /// The most shots that an image keeps apart, the samples of the longest, and the images of a batch that keep none.
  Index shots = 0;
  Index shot_samples = 0;
  Index joined_images = 0;
  /// The samples of the longest navigator of a shot.
  Index navigator_samples = 0;

  /// A batch that has no samples, from which footprints can be had.
  [[nodiscard]] Batch batch(Index frames, Index channels) const;
};

BatchOutline outline_batches(ScanSource& source, const ScanLayout& layout, const std::vector<BatchPlan>& batches,
                             bool timed);

}  // namespace mrirecon
