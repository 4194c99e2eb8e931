#include "recon/regularisers/low_rank.hpp"

#include <algorithm>
#include <cmath>

namespace mrirecon {
namespace {

Shape block_within(const Shape& shape, Index side) {
  return {std::min(shape.x, side), std::min(shape.y, side), std::min(shape.z, side)};
}

Shape block_of_coefficients(const Shape& shape, Index coefficients) {
  const bool is_volume = std::min({shape.x, shape.y, shape.z}) > 1;
  return block_within(shape, is_volume ? 3 : coefficients <= 8 ? 4 : 6);
}

}  // namespace

/// Locally low rank: the nuclear norm of each small block of voxels across the frames.
Regulariser llr_regulariser() {
  const auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    return plan_low_rank_shrinkage(x.device, {x.shape, x.frames, block_within(x.shape, x.long_axes() == 3 ? 4 : 8)});
  };
  return {.name = "llr", .shrinkage = shrinkage, .lambda_per_noise = 2, .grouping = Grouping::contrasts_and_time};
}

Regulariser llr_of_coefficients(const Shape& shape, Index coefficients, double coverage) {
  // The constants gave about the least error of T2 on simulated radial and spiral scans, from dense to very sparse.
  const auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    return plan_low_rank_shrinkage(
        x.device,
        {.shape = x.shape, .frames = x.frames, .block = block_of_coefficients(x.shape, x.frames), .easing = 8});
  };
  // Easing would leave whole whatever noise passes the threshold, so that must lie above the noise's largest singular
  // value (Marchenko and Pastur). The noise in A^H d is that of a full scan times the root of the coverage.
  const double noise_edge =
      (std::sqrt(voxels(block_of_coefficients(shape, coefficients))) + std::sqrt(coefficients)) * std::sqrt(coverage);
  return {.name = "llr",
          .shrinkage = shrinkage,
          .lambda_per_noise = std::max(2.8, noise_edge),
          .grouping = Grouping::contrasts_and_time};
}

}  // namespace mrirecon
