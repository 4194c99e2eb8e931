#pragma once

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Widens the solved grid where oversampled spokes show that the object overhangs it. A solver would otherwise explain
/// the signal from outside by streaks inside. The output keeps its matrix.
void widen_for_overhang(ScanSource& source, ScanLayout& layout, Journal& journal);

}  // namespace mrirecon
