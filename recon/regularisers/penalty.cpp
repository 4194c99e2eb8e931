#include "recon/regularisers/penalty.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "primitives/vector/moments.hpp"

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// Coefficients count as frames. So do simultaneous slices for a regulariser in space, while one across frames takes
/// them as one long image.
Unknowns as_seen_by(const Regulariser& regulariser, const Unknowns& unknowns) {
  Unknowns seen = unknowns;
  const bool is_long = couples(regulariser.grouping) && unknowns.axes.extent(axis::slice) > 0;
  (is_long ? seen.shape.y : seen.frames) *= unknowns.parts();
  return seen;
}

}  // namespace

Grouping Penalty::grouping() const {
  Grouping all = Grouping::none;
  for (const Term& term : terms) {
    // The frames of a variation in time must be one series, so it has the last word.
    if (all != Grouping::time && term.regulariser->grouping != Grouping::none) all = term.regulariser->grouping;
  }
  return all;
}

std::string Penalty::name() const {
  std::vector<const char*> names(terms.size());
  std::ranges::transform(terms, names.begin(), [](const Term& term) { return term.regulariser->name; });
  return fmt::format("{}", fmt::join(names, ","));
}

std::vector<float> Penalty::lambdas(std::span<const SignalLevel> levels, bool with_prior) const {
  std::vector<float> chosen;
  for (const SignalLevel& level : levels) {
    // Wiener's ratio would suit an image as strong at every frequency as on average. What undersampling leaves in doubt
    // is the weaker fine detail: 8 times the ratio gave the least error on scans from an SNR of 15 to 200.
    // Where the centre is undersampled too, the strong coarse image is in doubt, and the ratio itself serves.
    const double factor = level.folded_centre.value_or(8);
    // What lies in a gap is known only through the image's bounds, and is dimmed by about 8 times lambda.
    const double most = level.central_gap > 0 ? 5e-4 : 0.1;
    if (level.central_gap > 1.6F && !terms.front().lambda) {
      throw Error(
          "the trajectory leaves a gap of {:.2g} cycles at the centre of k-space, and over 1.6 the image's brightness "
          "cannot be recovered; add samples there, or give --lambda to reconstruct it as it is",
          level.central_gap);
    }
    // A prior spares the edges, and so can smooth the rest far harder.
    const double automatic = with_prior ? std::clamp(100 * level.noise_to_signal, 0.01, 1.0)
                                        : std::clamp(factor * level.noise_to_signal, 1e-4, most);
    chosen.push_back(terms.front().lambda.value_or(static_cast<float>(automatic)));
  }
  if (is_shared) std::ranges::fill(chosen, std::ranges::min(chosen));
  return chosen;
}

Penalty::Proximal Penalty::proximal(const Unknowns& unknowns, std::span<const SignalLevel> levels,
                                    const Complex* b) const {
  MomentLog log(unknowns.device, unknowns.parts() * voxels(unknowns.shape), unknowns.frames);
  log.add(b);
  // The root mean square with each voxel weighted by its power is that of the tissue, however much air surrounds it.
  std::vector<double> tissue;
  std::vector<double> noise;
  for (const vector::Moments& moments : log.take()) {
    noise.push_back(std::sqrt(levels[tissue.size()].voxel_noise));
    tissue.push_back(moments.second > 0 ? std::sqrt(moments.fourth / moments.second) : 0);
  }
  if (is_shared || couples(grouping())) {
    std::ranges::fill(tissue, std::ranges::max(tissue));
    std::ranges::fill(noise, std::ranges::min(noise));
  }

  Proximal made;
  std::vector<ShrinkageTerm> sum;
  for (const Term& term : terms) {
    std::vector<float> thresholds;
    for (Index f = 0; f < unknowns.frames; ++f) {
      // The table's factors gave about the least error on scans from an SNR of 15 up. Without noise there is still
      // aliasing to remove.
      const double automatic =
          term.regulariser->lambda_per_noise * std::max(tissue[f] > 0 ? noise[f] / tissue[f] : 0, 0.005);
      const float lambda = term.lambda.value_or(static_cast<float>(automatic / static_cast<double>(terms.size())));
      if (sum.empty()) made.lambdas.push_back(lambda);
      thresholds.push_back(lambda * static_cast<float>(tissue[f]));
    }
    const Unknowns seen = as_seen_by(*term.regulariser, unknowns);
    sum.push_back({[plan = term.regulariser->shrinkage, seen] { return plan(seen); },
                   seen.frames > unknowns.frames ? unknowns.by_part(thresholds) : thresholds});
  }
  made.map = proximal_sum(unknowns.device, unknowns.axes.elements(), std::move(sum));
  return made;
}

Footprint Penalty::proximal_footprint(const Unknowns& unknowns) const {
  Footprint all = proximal_sum_footprint(unknowns.axes.elements(), std::ssize(terms));
  for (const Term& term : terms) {
    if (term.regulariser->footprint != nullptr)
      all += term.regulariser->footprint(as_seen_by(*term.regulariser, unknowns));
  }
  return all;
}

}  // namespace mrirecon
