#pragma once

#include <map>

#include "recon/scan/roles.hpp"

namespace mrirecon {

/// Which ghost navigators belong to which lines of an EPI scan.
class EpiShots {
 public:
  /// The source must outlive this.
  EpiShots(const ScanSource& source, const Roles& roles);

  /// The slice's latest navigators before the readout, or its next if each shot's follow it. Where a run of navigators
  /// holds a whole set for each segment, those of the readout's segment. Null if there are none in both directions.
  [[nodiscard]] const Readouts* navigators_of(Index readout) const;

 private:
  struct Run {
    Index first;
    /// By segment, or all under one key.
    std::map<std::uint16_t, Readouts> sets;
  };
  struct Slice {
    std::vector<Run> runs;
    Index first_line = -1;
    Index last_line = -1;
  };

  const ScanSource& source_;
  std::map<std::uint16_t, Slice> slices_;
};

}  // namespace mrirecon
