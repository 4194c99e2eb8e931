#pragma once

#include "recon/base/journal.hpp"

namespace mrirecon {

/// Consistent real scans leave under 0.05 unexplained; wrong maps, signs or units leave 0.25 or more.
inline constexpr double suspicious_misfit = 0.12;

/// Warns if an image does not fit its data, or if its solver stopped far from the tolerance.
void check_misfit(const SolveRecord& record, float tolerance, Journal& journal);

}  // namespace mrirecon
