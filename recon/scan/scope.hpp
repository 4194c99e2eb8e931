#pragma once

#include <functional>

#include "recon/scan/acquisition.hpp"
#include "recon/scan/header.hpp"
#include "recon/scan/reading_options.hpp"

namespace mrirecon {

/// Which images a readout may serve, as far as its own header tells.
enum class Scope {
  /// It is never read.
  none,
  /// Those of any slice, as noise and the single-band references of simultaneous slices do.
  scan,
  /// Those of the slice that its counter names.
  slice,
  /// The one whose lines came just before it, as the navigator of a shot does.
  previous_lines
};

using ScopeOf = std::function<Scope(const AcquisitionHeader&)>;

/// This lets a stream be cut into parts before any survey of it.
ScopeOf readout_scopes(const ScanHeader& header, const ReadingOptions& options);

}  // namespace mrirecon
