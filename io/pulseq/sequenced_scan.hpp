#pragma once

#include "io/pulseq/sequence_file.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon::pulseq {

/// The samples of a scan as its sequence places them, whatever its own header and counters say. `signature` is that
/// which the scan records, or empty. Throws if the sequence is not the scan's.
std::unique_ptr<ScanSource> apply_sequence(std::unique_ptr<ScanSource> scan, std::string signature, SequenceFile file);

}  // namespace mrirecon::pulseq
