#include <algorithm>

#include "primitives/algebra/elementary.hpp"
#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// x^H (L + L^2) x, where L is the negative Laplacian. This is the Gaussian prior of an image whose power falls as
/// 1 / (L + L^2), which lies about the k^-3 of anatomy with sharp edges, so the solution is Wiener's estimate.
Regulariser spectrum_regulariser() {
  const auto gram = [](const Unknowns& x, const std::vector<float>& lambdas) {
    const std::vector<float> strengths = x.by_part(lambdas);
    // L leaves the mean free, and a Toeplitz kernel may be indefinite by about this much.
    constexpr float shift = 1e-4F;
    Regulariser::Gram made{
        .rest = roughness(x.device, x.axes, x.shape, strengths, x.axis_weights) *
                roughness(x.device, x.axes, x.shape, std::vector<float>(strengths.size(), 1), x.axis_weights, 1)};
    for (const float lambda : lambdas) {
      made.shifts.push_back(std::min(5 * lambda, shift));
      made.typical.push_back(made.shifts.back() + 2 * lambda);
    }
    return made;
  };
  const auto lambda = [](const SignalLevel& level, bool /*with_prior*/) {
    // A little under Wiener's strength costs next to no error, and keeps more of small structures. At the upper bound,
    // a fully sampled image keeps half of its finest detail.
    return level.detail > 0 ? std::clamp(0.8 * level.voxel_noise / level.detail, 2e-5, 0.05) : 2e-5;
  };
  return {.name = "spectrum", .quadratic = gram, .usual_lambda = lambda};
}

}  // namespace mrirecon
