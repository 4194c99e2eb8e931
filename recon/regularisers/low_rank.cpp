#include <algorithm>

#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// Locally low rank: the nuclear norm of each small block of voxels across the frames.
Regulariser llr_regulariser() {
  const auto shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
    Shape block{};
    for (int axis = 0; axis < 3; ++axis) block[axis] = std::min<Index>(x.shape[axis], x.long_axes() == 3 ? 4 : 8);
    return plan_low_rank_shrinkage(x.device, {x.shape, x.frames, block});
  };
  return {.name = "llr", .shrinkage = shrinkage, .lambda_per_noise = 2, .grouping = Grouping::contrasts_and_time};
}

}  // namespace mrirecon
