#pragma once

#include <set>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Warns of a repetition that has clearly fewer readouts than every earlier one, as the last of an aborted scan does.
void warn_of_short_repetitions(const ScanSource& source, const ScanLayout& layout, Journal& journal);

/// The repetitions that are whole in a scan which is known to have been cut off.
std::set<std::uint16_t> whole_repetitions(const ScanSource& source);

}  // namespace mrirecon
