#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Replaces each of the layout's slices, which stands for a group that is excited at once, by the slices of that group.
/// They are found by the positions of the single-band references, since sequences number the two differently.
void expand_groups(const ScanSource& source, ScanLayout& layout, const ReadingOptions& options, Journal& journal);

}  // namespace mrirecon
