#include "recon/solver/sparse_penalty.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/vector/moments.hpp"
#include "recon/solver/fista_bodies.hpp"

namespace mrirecon {
namespace {

/// Fewer leave the proximal step of a variation so far behind that the solver takes longer.
constexpr int dual_steps = 10;

int long_axes(const Shape& shape) { return (shape.x > 1 ? 1 : 0) + (shape.y > 1 ? 1 : 0) + (shape.z > 1 ? 1 : 0); }

int wavelet_levels(const Shape& shape) { return long_axes(shape) == 3 ? 2 : 3; }

std::unique_ptr<Shrinkage> plan_term(Device& device, Sparsity kind, const Shape& shape, Index frames) {
  if (kind == Sparsity::wavelet) return plan_wavelet_shrinkage(device, {shape, frames, wavelet_levels(shape)});
  if (kind == Sparsity::total_variation) return plan_variation_shrinkage(device, {shape, frames, dual_steps});
  if (kind == Sparsity::temporal_variation)
    return plan_variation_shrinkage(device, {{voxels(shape), frames, 1}, 1, dual_steps, 1});
  Shape block{};
  for (int axis = 0; axis < 3; ++axis) block[axis] = std::min<Index>(shape[axis], long_axes(shape) == 3 ? 4 : 8);
  return plan_low_rank_shrinkage(device, {shape, frames, block});
}

/// The strength of a term by itself, for noise of this deviation relative to the image's level.
double default_lambda(Sparsity kind, double noise) {
  // These gave about the least error on scans from an SNR of 15 up. Without noise there is still aliasing to remove.
  const double factor = kind == Sparsity::low_rank ? 2 : kind == Sparsity::total_variation ? 0.25 : 1.0 / 3;
  return factor * std::max(noise, 0.005);
}

}  // namespace

SparsePenalty::SparsePenalty(Device& device, const Shape& shape, const Options& options,
                             std::span<const SignalLevel> levels, const Complex* b, bool alike)
    : device_(device), elements_(std::ssize(levels) * voxels(shape)) {
  const Index frames = std::ssize(levels);
  MomentLog log(device, voxels(shape), frames);
  log.add(b);
  // The root mean square with each voxel weighted by its power: that of the tissue, however much air surrounds it.
  std::vector<double> tissue;
  std::vector<double> noise;
  for (const vector::Moments& moments : log.take()) {
    noise.push_back(std::sqrt(levels[tissue.size()].voxel_noise));
    tissue.push_back(moments.second > 0 ? std::sqrt(moments.fourth / moments.second) : 0);
  }
  if (alike || options.couples_frames()) {
    std::ranges::fill(tissue, std::ranges::max(tissue));
    std::ranges::fill(noise, std::ranges::min(noise));
  }
  for (const SparseTerm& term : options.sparsity) {
    std::vector<float> thresholds;
    for (Index f = 0; f < frames; ++f) {
      const double automatic = default_lambda(term.kind, tissue[f] > 0 ? noise[f] / tissue[f] : 0) /
                               static_cast<double>(options.sparsity.size());
      const float lambda = term.lambda.value_or(options.lambda.value_or(static_cast<float>(automatic)));
      if (terms_.empty()) lambdas_.push_back(lambda);
      thresholds.push_back(lambda * static_cast<float>(tissue[f]));
    }
    Term& made = terms_.emplace_back(Term{plan_term(device, term.kind, shape, frames), to_device(device, thresholds),
                                          Buffer<Complex>(device, options.sparsity.size() > 1 ? elements_ : 0)});
    made.taken.zero();
  }
}

void SparsePenalty::shrink(Complex* in, float factor, Complex* out) {
  if (terms_.size() == 1) return terms_[0].shrinkage->apply(in, {terms_[0].thresholds.data(), factor}, out);
  for (std::size_t i = 1; i < terms_.size(); ++i)
    for_each(device_, elements_, 1, fista::Subtract{terms_[i].taken.data(), in});
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    terms_[i].shrinkage->apply(in, {terms_[i].thresholds.data(), factor}, out);
    for_each(device_, elements_, 1,
             fista::HandOver{out, terms_[(i + 1) % terms_.size()].taken.data(), terms_[i].taken.data(), in});
  }
}

int SparsePenalty::images_held(const Shape& shape, const Options& options) {
  return (options.sparsity.size() > 1 ? static_cast<int>(options.sparsity.size()) : 0) +
         (options.favours(Sparsity::wavelet) ? wavelet_levels(shape) : 0) +
         (options.favours(Sparsity::total_variation) ? long_axes(shape) : 0) +
         (options.favours(Sparsity::temporal_variation) ? 1 : 0);
}

}  // namespace mrirecon
