#pragma once

#include "recon/base/journal.hpp"

namespace mrirecon {

/// Warns if an image does not fit its data, or if its solver stopped far from the tolerance.
void check_misfit(const SolveRecord& record, float tolerance, Journal& journal);

}  // namespace mrirecon
