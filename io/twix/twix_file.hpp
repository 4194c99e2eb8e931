#pragma once

#include <memory>

#include "io/files.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

struct TwixScan {
  std::unique_ptr<ScanSource> source;
  /// Whether only a Pulseq sequence can place the readouts, and the MD5 of that sequence if the scan records it.
  bool is_pulseq;
  std::string signature;
};

/// Indexes a measurement of a Siemens .dat, counted from 1, or else the last. Its readouts follow the noise of the
/// adjustment before it. With `has_sequence`, what the protocol says of the encoding is not relied on.
TwixScan open_twix(File file, std::optional<Index> measurement, bool has_sequence);

/// The names of the measurements' protocols.
std::vector<std::string> measurement_names(const File& file);

}  // namespace mrirecon
