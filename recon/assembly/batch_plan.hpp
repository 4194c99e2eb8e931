#pragma once

#include <memory>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Which images of a slice a pipeline needs together.
enum class Grouping {
  none,
  /// Each comes alone, after those before it, and the first is the calibration of all.
  in_order,
  contrasts,
  /// All repetitions and phases.
  time,
  contrasts_and_time
};

inline bool couples(Grouping grouping) { return grouping != Grouping::none && grouping != Grouping::in_order; }

/// The part of a scan that a slice is calibrated from. A stream knows all of it by the time that it needs it.
struct CalibrationPlan {
  FrameKey key;
  /// The auto-calibration signal (ACS): a reference scan, an image, or images pooled until they fill the centre.
  Readouts acs;
  /// Images with a centre of their own, which may show tissue that the ACS has nulled. They are of its repetition, or
  /// of a group that is solved together.
  std::vector<FrameKey> companions = {};
  /// Whether later repetitions would add nothing to it.
  bool is_complete = true;
  /// For simultaneous slices: the reference of each, and an image of their sum from which the blips are fitted.
  std::vector<Readouts> references = {};
  Readouts collapsed = {};
};

/// Images of one slice that share their calibration, and are few enough to read at once. The first of some simultaneous
/// slices stands for them all.
struct BatchPlan {
  Index slice;
  std::vector<FrameKey> images;
  std::shared_ptr<const CalibrationPlan> calibration;
};

std::vector<BatchPlan> plan_batches(ScanSource& source, const ScanLayout& layout, Grouping grouping = Grouping::none);

/// Whether Cartesian readouts have so many neighbouring lines, and partitions, around the centre of k-space.
bool has_centre(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts, Index lines);

/// An even spread of the images of one repetition that pass a test, and whose shots agree.
std::vector<FrameKey> images_in(const Slice& slice, std::uint16_t repetition,
                                const std::function<bool(const Readouts&)>& test);

/// Those that can add to a calibration from this ACS.
std::vector<FrameKey> companions_in(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                    std::uint16_t repetition, const Readouts& acs);

/// The samples in one channel, once readout oversampling is removed. It may count too many.
Index samples_in(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts);

/// The same images, at most so many to a batch.
std::vector<BatchPlan> split_batches(const std::vector<BatchPlan>& batches, Index most);

/// One of `parts` shares of whole batches that have about as many images each. The first is never empty. Batches are
/// dealt out in turn, since some slices take half as many iterations again as others, unless slices are to stay whole.
std::vector<BatchPlan> share_of(const std::vector<BatchPlan>& batches, Index part, Index parts,
                                bool whole_slices = false);

}  // namespace mrirecon
