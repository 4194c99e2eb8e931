#pragma once

#include <set>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Warns of a repetition that has clearly fewer readouts than every earlier one, as the last of an aborted scan does.
class ShortfallWatch {
 public:
  /// For a whole scan, or for each part of a stream in turn.
  void add(const ScanSource& source, const ScanLayout& layout, Journal& journal);

 private:
  /// By slice counter, and the image's other counters but the repetition.
  std::map<std::pair<std::uint16_t, FrameKey>, Index> fewest_;
};

/// The repetitions that are whole in a scan which is known to have been cut off.
std::set<std::uint16_t> whole_repetitions(const ScanSource& source);

}  // namespace mrirecon
