#pragma once

#include "recon/base/journal.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// What a scanner or its converter does otherwise than MRD says, or where MRD says nothing.
struct Habits {
  /// Whether the conjugate of the stored samples obeys the signal model.
  bool conjugates = false;
  /// Sample i of a reversed readout lies at k = reversal_offset - (i - centre).
  Index reversal_offset = 0;
  /// Whether the user counters 5 and 6 hold the line and the partition at the centre of k-space.
  bool counts_centre = false;
  /// Whether the stated centre is only the middle of the limits, which is wrong for partial Fourier.
  bool centres_limits = false;
  /// Whether every second line, or partition, is stored negated.
  bool chops_lines = false;
  bool chops_partitions = false;
  /// Whether one factor scales all axes of a stored trajectory.
  bool shares_scale = false;
  /// Whether the image may be mirrored or turned, although the readouts have directions.
  bool loses_orientation = false;
};

/// Finds the scan's row in the table of converters. What can be put right in the header or the readouts' flags is
/// written into the source, and the rest is returned. `sign_is_given` says that the user has stated the sign of k.
Habits apply_habits(ScanSource& source, bool sign_is_given, Journal& journal);

}  // namespace mrirecon
