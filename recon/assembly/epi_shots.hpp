#pragma once

#include <map>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// The ghost navigators of one shot, which run both ways.
struct Navigators {
  Readouts readouts;
  std::vector<bool> are_backward;
};

/// Which ghost navigators belong to which lines of an EPI scan.
class EpiShots {
 public:
  /// The arguments must outlive this.
  EpiShots(ScanSource& source, const ScanLayout& layout);

  /// The slice's latest navigators before the readout, or its next if each shot's follow it. Where a run of navigators
  /// holds a whole set for each segment, those of the readout's segment. Null if there are none in both directions.
  [[nodiscard]] const Navigators* navigators_of(Index readout) const;
  /// The first of the slice of a readout that has any.
  [[nodiscard]] const Navigators& first_navigators(Index readout) const;

  /// Whether flags or a stored trajectory tell which way a readout runs. Otherwise the converter has turned every
  /// second one around, and only their order tells.
  [[nodiscard]] bool states_directions() const { return states_directions_; }
  /// `place` is the readout's number in its train.
  [[nodiscard]] bool is_backward(Index readout, Index place) const;

 private:
  struct Run {
    Index first;
    /// By segment, or all under one key.
    std::map<std::uint16_t, Navigators> sets;
  };
  struct Slice {
    std::vector<Run> runs;
    Index first_line = -1;
    Index last_line = -1;
  };

  /// The slice counter, but that single-band references count as other slices than the simultaneous ones.
  [[nodiscard]] Index slice_of(Index readout) const {
    return source_.index[readout].counters.slice + (!is_single_band_.empty() && is_single_band_[readout] ? 1 << 16 : 0);
  }
  void find_single_bands();
  void add_run(Slice& slice, const Readouts& navigators) const;

  ScanSource& source_;
  const ScanLayout& layout_;
  bool states_directions_;
  std::vector<bool> is_single_band_;
  std::map<Index, Slice> slices_;
};

}  // namespace mrirecon
