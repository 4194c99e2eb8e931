#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Makes a repetition of every so many imaging readouts of a slice, contrast, set and partition, in the order acquired.
/// Those of a last frame that is not whole lose their role.
void regroup_spokes(ScanSource& source, ScanLayout& layout, Index spokes, Journal& journal);

}  // namespace mrirecon
