#pragma once

#include <optional>

#include "recon/scan/grid.hpp"
#include "recon/scan/habits.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {

/// How counters place readouts in k-space.
struct LinePlacement {
  /// The encoded field of view along the readout, in voxels of the output.
  Index readout_size = 0;
  Index centre_line = 0;
  /// Absent in 2D, where the partition counter means nothing.
  std::optional<Index> centre_partition;

  [[nodiscard]] Index ky(const Counters& c) const { return c.line - centre_line; }
  [[nodiscard]] Index kz(const Counters& c) const { return centre_partition ? c.partition - *centre_partition : 0; }
};

/// The centre is the user's, or else the one that the scanner left in the readouts, or else the header's. Where the
/// converter is known to guess it, it is where the signal peaks.
LinePlacement place_imaging(ScanSource& source, const Roles& roles, const Habits& habits, const Grid& grid,
                            bool cartesian, const ReadingOptions& options, Journal& journal);

/// Throws for counters far outside the matrix. The line counter is checked only if `cartesian`.
void check_counters(const ScanSource& source, const Roles& roles, const Grid& grid, const LinePlacement& placement,
                    bool cartesian, Journal& journal);

/// For a separate calibration scan, which may have any resolution and counters of its own, but must see the same field
/// of view. One that does not is dropped from `roles`.
std::optional<LinePlacement> place_reference(const ScanSource& source, Roles& roles, const Habits& habits,
                                             const Grid& grid, const LinePlacement& imaging, bool cartesian,
                                             Journal& journal);

}  // namespace mrirecon
