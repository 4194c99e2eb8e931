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

Sampling lines_off_lattice(const Sampling& sampling, const Aliases& aliases) {
  if (const SamplingOutline* outline = sampling.outline()) {
    const Index on_lattice = voxels(sampling.shape) / aliases.count();
    return {sampling.shape, SamplingOutline{std::max(outline->size - on_lattice, sampling.shape.x), true}};
  }
  CartesianSampling further;
  for (std::size_t line = 0; line < aliases.is_on_lattice.size(); ++line) {
    if (!aliases.is_on_lattice[line]) further.lines.push_back(sampling.cartesian()->lines[line]);
  }
  further.acquired.assign(further.lines.size() * sampling.shape.x, 1);
  return {sampling.shape, std::move(further)};
}

/// The lines off the lattice of a volume lie in a few planes of k-space, and the CPU's convolution skips all others.
std::optional<LinearOperator> normal_off_lattice(const Frame& frame, const Aliases& aliases, const Task& task) {
  Device& device = task.context.device;
  if (aliases.is_exact || task.batch.shape.z == 1 || !device.is_cpu()) return std::nullopt;
  const auto transform =
      make_cartesian_fourier(device, std::make_shared<Sampling>(lines_off_lattice(*frame.sampling, aliases)),
                             frame.channels, task.context.planner.settings());
  return (fourier(transform, frame.channels, Weighted::yes) * coils(device, frame, task.known.maps)).normal();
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
        pattern->off_lattice = normal_off_lattice(task.batch.frames[f], pattern->aliases, task);
        task.context.journal.note("unfolding", pattern->is_exact() ? "direct" : "as the first guess");
      }
    }
    patterns_.push_back(pattern);
  }
  if (std::ranges::none_of(patterns_, [](const auto& pattern) { return pattern->unfolding != nullptr; }))
    patterns_.clear();
}

std::optional<LinearOperator> DirectUnfolding::normal() const {
  const auto has_normal = [](const auto& pattern) { return pattern->is_exact() || pattern->off_lattice; };
  if (patterns_.empty() || !std::ranges::all_of(patterns_, has_normal)) return std::nullopt;
  if (is_shared() && !patterns_.front()->off_lattice)
    return patterns_.front()->unfolding->normal(std::ssize(patterns_));
  std::vector<LinearOperator> blocks;
  for (const auto& pattern : patterns_) {
    const LinearOperator on_lattice = pattern->unfolding->normal(0);
    blocks.push_back(pattern->off_lattice ? on_lattice + *pattern->off_lattice : on_lattice);
  }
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
