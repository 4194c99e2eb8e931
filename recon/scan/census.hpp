#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// The images that a scan has, to be held against those that its header promises. A stream adds its parts one by one.
class Census {
 public:
  void add(const ScanSource& source, const ScanLayout& layout);

  /// Throws if the slices are so few, or recur so unevenly, that several must have been excited at once, and the scan
  /// does not say so. Until `is_complete`, only what later parts cannot explain counts.
  void refuse_multiband(bool is_complete) const;

  /// Throws if a whole scan has neither a trajectory nor more than one line. The converter of a Pulseq scan leaves it
  /// so.
  void refuse_unplaced_readouts() const;

  /// Says which counters stop short of their limits.
  void warn_of_missing(Journal& journal) const;

 private:
  struct SliceCount {
    FrameKey first_image{};
    /// Of that image's first average.
    Index first_readouts = 0;
    /// By repetition counter, so that a long stream takes a bit for each.
    std::vector<bool> is_seen;
    Index repetitions = 0;
  };

  std::map<std::uint16_t, SliceCount> slices_;
  CounterLimits promised_;
  Counters highest_{};
  /// The line and partition of the first readout, and whether anything has set another apart from it.
  std::optional<std::pair<Index, Index>> first_line_;
  bool is_placed_ = false;
  bool is_cartesian_ = true;
  bool is_epi_ = false;
  bool is_multiband_ = false;
  bool is_gated_ = false;
  /// Whether the scanner has flagged the end of the measurement.
  bool has_ended_ = false;
};

}  // namespace mrirecon
