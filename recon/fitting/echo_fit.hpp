#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

struct FieldEstimate {
  /// NaN where there is no signal.
  std::vector<float> hertz;
  /// In proportion to the inverse of each value's variance.
  std::vector<float> weights;
};

/// From the complex images [frame][voxel] of a batch's echoes. The phase between two that are near in time is
/// unwrapped in space. Each further echo is unwrapped by the line through those before it, and refines that line.
FieldEstimate fit_echo_phases(const Batch& batch, const std::vector<double>& times_ms, std::span<const Complex> echoes,
                              Journal& journal);

}  // namespace mrirecon
