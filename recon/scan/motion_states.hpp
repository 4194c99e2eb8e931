#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Numbers the spokes of each slice and repetition by their motion state, as phases of equal counts from end-expiration
/// on. Throws if the scan shows no breathing.
void sort_by_breathing(ScanSource& source, ScanLayout& layout, const ReadingOptions& options, Journal& journal);

}  // namespace mrirecon
