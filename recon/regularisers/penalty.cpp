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

/// From the tissue's level, the deviation of the noise, and the root of `SignalLevel::detail`.
double usual_sparse_lambda(const Regulariser& regulariser, double tissue, double noise, double detail) {
  // Without noise there is still aliasing to remove.
  const double relative = std::max(tissue > 0 ? noise / tissue : 0, 0.005);
  // Under a Laplacian prior the most probable image has the threshold sigma^2 / b, where b is the size of its details
  // (Chang, Yu and Vetterli, IEEE Trans. Image Process. 9:1532, 2000). Once they drown in noise, that would erase them.
  const double drowned = 0.14 * detail;
  const double share = regulariser.follows_detail && drowned > 0 ? std::min(relative * tissue / drowned, 1.0) : 1;
  return regulariser.lambda_per_noise * relative * share;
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
    if (level.central_gap > 1.6F && !terms.front().lambda) {
      throw Error(
          "the trajectory leaves a gap of {:.2g} cycles at the centre of k-space, and over 1.6 the image's brightness "
          "cannot be recovered; add samples there, or give --lambda to reconstruct it as it is",
          level.central_gap);
    }
    const double automatic = terms.front().regulariser->usual_lambda(level, with_prior);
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
  std::vector<double> mean;
  std::vector<double> noise;
  std::vector<double> detail;
  for (const vector::Moments& moments : log.take()) {
    noise.push_back(std::sqrt(levels[tissue.size()].voxel_noise));
    detail.push_back(std::sqrt(levels[tissue.size()].detail));
    mean.push_back(std::sqrt(moments.second / static_cast<double>(unknowns.parts() * voxels(unknowns.shape))));
    tissue.push_back(moments.second > 0 ? std::sqrt(moments.fourth / moments.second) : 0);
  }
  if (is_shared || couples(grouping())) {
    for (std::vector<double>* each : {&tissue, &detail, &mean}) std::ranges::fill(*each, std::ranges::max(*each));
    std::ranges::fill(noise, std::ranges::min(noise));
  }

  Proximal made{.relative_thresholds = std::vector<float>(unknowns.frames)};
  std::vector<ShrinkageTerm> sum;
  for (const Term& term : terms) {
    std::vector<float> thresholds;
    for (Index f = 0; f < unknowns.frames; ++f) {
      const double automatic = usual_sparse_lambda(*term.regulariser, tissue[f], noise[f], detail[f]);
      const float lambda = term.lambda.value_or(static_cast<float>(automatic / static_cast<double>(terms.size())));
      if (sum.empty()) made.lambdas.push_back(lambda);
      thresholds.push_back(lambda * static_cast<float>(tissue[f]));
      if (mean[f] > 0) made.relative_thresholds[f] += thresholds.back() / static_cast<float>(mean[f]);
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
