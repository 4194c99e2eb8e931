#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// The l1 norm of the details in a shift-invariant frame of linear spline wavelets.
Regulariser wavelet_regulariser() {
  const auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    return plan_wavelet_shrinkage(x.device, {x.shape, x.frames});
  };
  return {.name = "wavelet", .shrinkage = shrinkage, .lambda_per_noise = 0.55, .follows_detail = true};
}

}  // namespace mrirecon
