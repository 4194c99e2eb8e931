#include "recon/imaging/direct_unfolding.hpp"

#include "primitives/algebra/elementary.hpp"
#include "recon/imaging/encoding.hpp"

namespace mrirecon {
namespace {

Aliases aliases_of(const Frame& frame, const Task& task) {
  if (!frame.shots.empty()) return {};
  const Sampling& sampling = *frame.sampling;
  if (const SamplingOutline* outline = sampling.outline())
    return {std::vector<Shape>(outline->aliases),    {}, outline->folds_exactly, {}, task.batch.slices,
            task.known.phases.ghosts.empty() ? 1 : 2};
  return (task.batch.slices > 1 ? find_aliases(sampling, task.known.phases) : find_aliases(sampling))
      .value_or(Aliases{});
}

}  // namespace

DirectUnfolding::DirectUnfolding(const Task& task)
    : device_(&task.context.device), channels_(task.batch.channels), image_(image_axes(task)) {
  const FourierSettings& settings = task.context.planner.settings();
  const CoilMaps& maps = task.known.maps;
  const Shape shape{task.batch.shape.x, task.batch.shape.y, task.batch.shape.z * task.batch.slices};
  if (task.known.field || maps.sets > 1 || settings.method != FourierMethod::toeplitz ||
      settings.basis != VoxelBasis::point)
    return;
  const std::vector<std::shared_ptr<Fourier>> transforms = task.context.planner.plan(task.batch.frames);
  std::map<const Fourier*, std::shared_ptr<Pattern>> found;
  for (std::size_t f = 0; f < transforms.size(); ++f) {
    std::shared_ptr<Pattern>& pattern = found[task.batch.frames[f].shots.empty() ? transforms[f].get() : nullptr];
    if (!pattern) {
      pattern = std::make_shared<Pattern>(Pattern{task.batch.frames[f].sampling});
      const SamplingOutline* outline = pattern->sampling->outline();
      pattern->aliases = aliases_of(task.batch.frames[f], task);
      if (const Index count = pattern->aliases.count();
          count > 0 && count <= pattern->aliases.directions * task.batch.channels) {
        pattern->unfolding = std::make_shared<Unfolding>(
            *device_, outline != nullptr ? Folding{shape.x, count} : Folding::of(pattern->aliases, shape), image_,
            maps.sensitivities.data(), task.batch.channels);
        task.context.journal.note("unfolding", pattern->is_exact() ? "direct" : "as the first guess");
      }
    }
    patterns_.push_back(pattern);
  }
  if (std::ranges::none_of(patterns_, [](const auto& pattern) { return pattern->unfolding != nullptr; }))
    patterns_.clear();
}

std::optional<LinearOperator> DirectUnfolding::normal() const {
  if (patterns_.empty() || !std::ranges::all_of(patterns_, &Pattern::is_exact)) return std::nullopt;
  if (is_shared()) return patterns_.front()->unfolding->normal(std::ssize(patterns_));
  std::vector<LinearOperator> blocks;
  blocks.reserve(patterns_.size());
  for (const auto& pattern : patterns_) blocks.push_back(pattern->unfolding->normal(0));
  return block_diagonal(axis::frame, blocks);
}

std::optional<LinearOperator> DirectUnfolding::preconditioner(const DiagonalPenalty& penalty) const {
  if (std::ranges::none_of(patterns_, &Pattern::is_exact)) return std::nullopt;
  if (is_shared()) return patterns_.front()->unfolding->inverse_factor(penalty, std::ssize(patterns_));
  std::vector<LinearOperator> blocks;
  for (Index f = 0; const auto& pattern : patterns_) {
    const DiagonalPenalty own = penalty.of_frame(f++);
    blocks.push_back(pattern->is_exact() ? pattern->unfolding->inverse_factor(own, 0) : identity(*device_, image_));
  }
  return block_diagonal(axis::frame, blocks);
}

std::optional<DirectUnfolding::Guess> DirectUnfolding::first_guess(Index frame, const DiagonalPenalty& penalty,
                                                                   bool lacks_preconditioner) const {
  if (patterns_.empty() || !patterns_[frame]->unfolding || (patterns_[frame]->is_exact() && !lacks_preconditioner))
    return std::nullopt;
  const Pattern& pattern = *patterns_[frame];
  const LinearOperator factor = pattern.unfolding->inverse_factor(penalty.of_frame(frame), 0);
  return Guess{lattice_lines(*device_, *pattern.sampling, pattern.aliases, channels_), factor * adjoint(factor)};
}

}  // namespace mrirecon
