#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Cuts lines of EPI, in the order acquired, into their shots. One ends where ky turns back, or a counter moves on.
std::vector<Readouts> split_into_shots(const ScanSource& source, const Readouts& lines);

/// Whether a shot's line counters rise.
bool ascends(const ScanSource& source, const Readouts& shot);

/// The lines of those shots that ascend, or of those that do not.
Readouts lines_running(const ScanSource& source, const Readouts& lines, bool upward);

/// Whether some shots cross the same part of k-space the other way than the first.
bool has_opposite_blips(const ScanSource& source, std::span<const Readouts> shots);

/// The shots of an image that cannot be joined in k-space, or none. That is so where they have phases of their own, and
/// where a field map is to be applied (`timed`) and their blips run both ways.
std::vector<Readouts> shots_kept_apart(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                       const FrameKey& image, bool timed);

/// Whether its flags allow it to be a line of the image that maps a shot's phase. Ghost navigators are not.
bool is_shot_navigator(const AcquisitionHeader& readout);

/// For each shot of an image, the lines of the navigator that follows it. There are none unless each shot has a phase
/// of its own, and lines that are read like its own and cross the centre of k-space.
std::vector<Readouts> navigators_of_shots(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                          const FrameKey& image, std::span<const Readouts> shots);

/// Fills in `Slice::with_shot_phases`.
void find_shot_phases(const ScanSource& source, ScanLayout& layout);

}  // namespace mrirecon
