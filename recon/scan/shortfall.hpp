#pragma once

#include <set>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Warns of a repetition that has clearly fewer readouts than every earlier one, as the last of an aborted scan does.
void warn_of_short_repetitions(const ScanSource& source, const ScanLayout& layout, Journal& journal);

/// The repetitions that are whole in a scan which is known to have been cut off.
std::set<std::uint16_t> whole_repetitions(const ScanSource& source);

/// Leaves the imaging readouts of all other repetitions out of the index, with a warning, or throws if none is whole.
/// Both begin with `fault`. Returns the numbers that the remaining readouts had.
Readouts keep_repetitions(ScanSource& source, const std::set<std::uint16_t>& whole, const std::string& fault);

/// Shortens a list that runs beside the index in the same way.
template <class T>
void keep_only(const Readouts& kept, std::vector<T>& values) {
  for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
  values.resize(kept.size());
}

}  // namespace mrirecon
