#include "recon/checks/misfit.hpp"

#include <fmt/core.h>

namespace mrirecon {

void check_misfit(const SolveRecord& record, float tolerance, Journal& journal) {
  if (record.excess_misfit > suspicious_misfit) {
    journal.warn(
        "misfit",
        fmt::format(
            "the image does not fit the data: {:.0f}% of the signal of slice {} is left unexplained. The coil maps or "
            "the trajectory may be wrong, --lambda too large, or the object moving or outside the field of view",
            100 * record.excess_misfit, record.slice));
  }
  if (tolerance > 0 && !record.residuals.empty() && record.residuals.back() > 10 * tolerance) {
    journal.warn("convergence",
                 fmt::format("the solver stopped after {} iterations at a residual of {:.2g}; raise --iterations",
                             record.residuals.size(), record.residuals.back()));
  }
}

}  // namespace mrirecon
