#pragma once

#include <algorithm>

#include "recon/assembly/gather.hpp"

/// When samples were acquired, in seconds from the moment that their shot passes the centre of k-space.
namespace mrirecon {

/// An interval of such times, which holds 0.
struct TimeSpan {
  double first_s = 0;
  double last_s = 0;

  static TimeSpan of(std::span<const float> times_s) {
    const auto ends = std::ranges::minmax(times_s);
    return TimeSpan{}.joined({ends.min, ends.max});
  }

  [[nodiscard]] double length_s() const { return last_s - first_s; }
  [[nodiscard]] TimeSpan joined(const TimeSpan& other) const {
    return {std::min(first_s, other.first_s), std::max(last_s, other.last_s)};
  }
  bool operator==(const TimeSpan&) const = default;
};

/// Throws, naming the option, if the readout has none.
double dwell_seconds(const AcquisitionHeader& readout);

/// [line][x]. In an echo train the lines of a shot follow one another by the echo spacing.
std::vector<float> line_times(ScanSource& source, const ScanLayout& layout, const PlacedLines& placed, bool echo_train);

/// Of two passages of the centre within this many cycles, the first counts: the other is a rewinder's.
inline constexpr double near_enough = 0.3;

/// What tells the timing of a non-Cartesian readout. Positions are in cycles per field of view, less the kz of a stack.
struct ReadoutPath {
  const AcquisitionHeader* header;
  Vector first;
  Vector last;
  /// The sample that is nearest to the centre, and how near.
  Index nearest;
  double distance;
};

/// The time of sample 0 of each readout. A readout is a shot, unless it begins where the one before it ended and one of
/// the two misses the centre: so it is with a spiral stored in pieces, and with the lines of EPI.
std::vector<double> start_times(const ScanHeader& header, const ScanLayout& layout, std::span<const ReadoutPath> paths);

}  // namespace mrirecon
