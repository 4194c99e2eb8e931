#include "recon/regularisers/low_rank.hpp"

#include <algorithm>

namespace mrirecon {
namespace {

Shape block_within(const Shape& shape, Index side) {
  return {std::min(shape.x, side), std::min(shape.y, side), std::min(shape.z, side)};
}

}  // namespace

/// Locally low rank: the nuclear norm of each small block of voxels across the frames.
Regulariser llr_regulariser() {
  const auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    return plan_low_rank_shrinkage(x.device, {x.shape, x.frames, block_within(x.shape, x.long_axes() == 3 ? 4 : 8)});
  };
  return {.name = "llr", .shrinkage = shrinkage, .lambda_per_noise = 2, .grouping = Grouping::contrasts_and_time};
}

const Regulariser& llr_of_coefficients() {
  // The constants gave about the least error of T2 on simulated radial and spiral scans, from dense to very sparse.
  constexpr auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    const Index side = x.long_axes() == 3 ? 3 : x.frames <= 8 ? 4 : 6;
    return plan_low_rank_shrinkage(
        x.device, {.shape = x.shape, .frames = x.frames, .block = block_within(x.shape, side), .easing = 8});
  };
  static const Regulariser made{
      .name = "llr", .shrinkage = shrinkage, .lambda_per_noise = 2.8, .grouping = Grouping::contrasts_and_time};
  return made;
}

}  // namespace mrirecon
