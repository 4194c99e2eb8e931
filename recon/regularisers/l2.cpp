#include <algorithm>

#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

double lambda_for_noise(const SignalLevel& level, bool with_prior) {
  // A prior spares the edges, and so can smooth the rest far harder.
  if (with_prior) return std::clamp(100 * level.noise_to_signal, 0.01, 1.0);
  // Wiener's ratio would suit an image as strong at every frequency as on average. What undersampling leaves in doubt
  // is the weaker fine detail: 8 times the ratio gave the least error on scans from an SNR of 15 to 200.
  // Where the centre is undersampled too, the strong coarse image is in doubt, and the ratio itself serves.
  const double factor = level.folded_centre.value_or(8);
  // What lies in a gap is known only through the image's bounds, and is dimmed by about 8 times lambda.
  return std::clamp(factor * level.noise_to_signal, 1e-4, level.central_gap > 0 ? 5e-4 : 0.1);
}

/// Tikhonov's: the squared norm of the image.
Regulariser l2_regulariser() {
  const auto gram = [](const Unknowns& /*unknowns*/, const std::vector<float>& lambdas) {
    return Regulariser::Gram{.shifts = lambdas, .typical = lambdas};
  };
  return {.name = "l2", .quadratic = gram, .usual_lambda = lambda_for_noise};
}

}  // namespace mrirecon
