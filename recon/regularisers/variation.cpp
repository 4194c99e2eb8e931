#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {
namespace {

/// Fewer leave the proximal map of a variation so far behind that the solver takes longer.
constexpr int dual_steps = 10;

VariationShrinkage::Spec in_space(const Unknowns& x) { return {x.shape, x.frames, dual_steps}; }
VariationShrinkage::Spec in_time(const Unknowns& x) {
  const Index along = x.states > 0 && x.frames % x.states == 0 ? x.states : x.frames;
  return {{voxels(x.shape), along, x.frames / along}, 1, dual_steps, 1};
}

template <auto Spec>
Regulariser variation(const char* name, double lambda_per_noise, Grouping grouping) {
  return {.name = name,
          .shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
            return plan_variation_shrinkage(x.device, Spec(x));
          },
          .footprint = [](const Unknowns& x) { return variation_footprint(Spec(x)); },
          .lambda_per_noise = lambda_per_noise,
          .follows_detail = grouping == Grouping::none,
          .grouping = grouping};
}

}  // namespace

/// Isotropic total variation in space.
Regulariser tv_regulariser() { return variation<in_space>("tv", 0.35, Grouping::none); }

/// The l1 norm of the differences between successive repetitions or phases. Motion states are an axis of their own.
Regulariser temporal_tv_regulariser() { return variation<in_time>("temporal-tv", 1.0 / 3, Grouping::time); }

}  // namespace mrirecon
