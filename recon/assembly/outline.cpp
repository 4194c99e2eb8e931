#include "recon/assembly/outline.hpp"

#include <algorithm>
#include <set>

#include "recon/assembly/aliases.hpp"
#include "recon/assembly/averages.hpp"
#include "recon/assembly/coverage.hpp"
#include "recon/assembly/epi_readout.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

/// What tells one sampling from another: its lines, or the number of its readouts and the paths of three.
std::vector<float> signature_of(ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  std::vector<float> signature;
  if (layout.cartesian) {
    const AcquisitionHeader& first = source.index[readouts.front()];
    signature = {first.has_any(Flag::reversed) ? 1.0F : 0.0F, static_cast<float>(first.echo_sample())};
    for (const Shape& k : layout.lines_of(source, readouts).list())
      signature.insert(signature.end(), {static_cast<float>(k.y), static_cast<float>(k.z)});
    return signature;
  }
  signature = {static_cast<float>(readouts.size())};
  source.read({readouts.front(), readouts[readouts.size() / 2], readouts.back()}, [&](const Acquisition& readout) {
    std::ranges::copy_if(readout.trajectory, std::back_inserter(signature), [](float k) { return !std::isnan(k); });
  });
  return signature;
}

Index count_samplings(ScanSource& source, const ScanLayout& layout, const BatchPlan& batch) {
  if (batch.images.size() == 1) return 1;
  std::set<std::vector<float>> signatures;
  for (const FrameKey& key : batch.images)
    signatures.insert(signature_of(source, layout, layout.slices[batch.slice].images.at(key)));
  return std::ssize(signatures);
}

/// One line shows whether readouts lack samples.
Sampling sampling_of(ScanSource& source, const ScanLayout& layout, const PlacedLines& placed) {
  std::vector<std::uint8_t> row(layout.solved.x, 1);
  const Readouts one{placed.readouts.front()};
  FrameReader reader(source, layout, one);
  if (!layout.epi) row = gather_lines(*open_cpu(), reader, false).sampling->cartesian()->acquired;
  CartesianSampling lines{placed.lines, {}};
  for (std::size_t i = 0; i < lines.lines.size(); ++i)
    lines.acquired.insert(lines.acquired.end(), row.begin(), row.end());
  return {layout.solved, std::move(lines)};
}

/// A stored trajectory may yet be moved by a delay, and a line of either direction may fall short.
bool epi_may_lack_samples(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  const auto falls_short = [&](Index i) {
    return std::ranges::count(cells_reached(epi_samples(source.header, layout, source.index[i]), layout.solved.x), 0) >
           0;
  };
  const auto other = std::ranges::find_if(readouts, [&](Index i) {
    return source.index[i].has_any(Flag::reversed) != source.index[readouts.front()].has_any(Flag::reversed);
  });
  return layout.has_stored_kx || falls_short(readouts.front()) || (other != readouts.end() && falls_short(*other));
}

void outline_lines(ScanSource& source, const ScanLayout& layout, const Readouts& readouts, const Readouts& later,
                   BatchOutline& outline) {
  const PlacedLines placed(source, layout, readouts);
  const Sampling whole = sampling_of(source, layout, placed);
  const Coverage coverage(whole);
  const Aliases aliases = find_aliases(whole).value_or(Aliases{});

  SamplingOutline& sampling = outline.sampling;
  sampling.has_partial_readouts = layout.epi ? epi_may_lack_samples(source, layout, readouts)
                                             : std::ranges::count(whole.cartesian()->acquired, 0) > 0;
  sampling.is_partial = coverage.is_partial();
  sampling.aliases = aliases.count();
  sampling.folds_exactly = aliases.is_exact;
  if (layout.roles.multiband > 1) {
    // Only the calibration shows whether the slices have ghosts of their own, which double the aliases.
    const Index step = even_step(whole).value_or(0);
    const bool may_double = layout.epi && step > 0 && layout.solved.y % (2 * step) == 0;
    sampling.aliases = layout.roles.multiband * step * (may_double ? 2 : 1);
    sampling.folds_exactly = step > 0;
  } else if (aliases.count() > 0 && outline.samplings > 1) {
    const Sampling last = sampling_of(source, layout, PlacedLines(source, layout, later));
    outline.later_fold_exactly = find_aliases(last).value_or(Aliases{}).is_exact;
  }
  // Filling reaches a few lines past those that the scan spans.
  const Index filled = coverage.lines.count() + coverage.lines.count() / 8;
  // Pooled contrasts may have more samples than the grid has places.
  sampling.filled_size = std::max(sampling.size, std::min(filled * layout.solved.x, voxels(layout.solved)));
  if (!sampling.is_timed) return;
  for (const Readouts& shot :
       outline.shots > 0 ? split_into_shots(source, readouts) : std::vector<Readouts>{readouts}) {
    const TimeSpan own = TimeSpan::of(line_times(source, layout, PlacedLines(source, layout, shot), layout.epi));
    outline.times = shot.front() == readouts.front() ? own : outline.times.joined(own);
  }
}

void outline_shots(const ScanSource& source, const ScanLayout& layout, const std::vector<BatchPlan>& batches,
                   BatchOutline& outline) {
  outline.joined_images = std::numeric_limits<Index>::max();
  for (const BatchPlan& batch : batches) {
    Index joined = 0;
    for (const FrameKey& key : batch.images) {
      const std::vector<Readouts> shots =
          shots_kept_apart(source, layout, layout.slices[batch.slice], key, outline.sampling.is_timed);
      joined += shots.empty() ? 1 : 0;
      outline.shots = std::max(outline.shots, std::ssize(shots));
      for (const Readouts& shot : shots)
        outline.shot_samples = std::max(outline.shot_samples, samples_in(source, layout, shot));
      for (const Readouts& lines : navigators_of_shots(source, layout, layout.slices[batch.slice], key, shots))
        outline.navigator_samples = std::max(outline.navigator_samples, samples_in(source, layout, lines));
    }
    if (joined < std::ssize(batch.images)) outline.joined_images = std::min(outline.joined_images, joined);
  }
  if (outline.shots > 0) ++outline.averages;
  // Navigators take as much memory as so many more averages would.
  if (outline.navigator_samples > 0)
    outline.averages += ceil_div(outline.shots * outline.navigator_samples, outline.sampling.size);
}

}  // namespace

Batch BatchOutline::batch(Index frames, Index channels) const {
  Batch made{shape, channels};
  for (Index f = 0; f < frames; ++f) {
    SamplingOutline own = sampling;
    own.number = later_fold_exactly ? std::min(f, samplings - 1) : f % samplings;
    own.folds_exactly = own.folds_exactly || (own.number > 0 && later_fold_exactly);
    Frame& frame = made.frames.emplace_back(Frame{std::make_shared<Sampling>(Sampling{shape, own}), channels});
    own.size = shot_samples;
    for (Index shot = 0; f >= std::min(joined_images, frames - 1) && shot < shots; ++shot) {
      own.number = samplings + shot;
      frame.shots.push_back({std::make_shared<Sampling>(Sampling{shape, own}), channels});
    }
    own.size = navigator_samples;
    own.is_timed = false;
    for (Index shot = 0; navigator_samples > 0 && shot < std::ssize(frame.shots); ++shot)
      frame.navigators.push_back({std::make_shared<Sampling>(Sampling{shape, own}), channels});
  }
  made.labels.resize(frames);
  made.slices = slices;
  return made;
}

BatchOutline outline_batches(ScanSource& source, const ScanLayout& layout, const std::vector<BatchPlan>& batches,
                             bool timed) {
  BatchOutline outline{layout.solved, {0, layout.cartesian, timed}};
  outline.averages = most_averages(source, layout);
  outline.sampling.is_pooled = layout.pools_contrasts;
  outline.slices = layout.roles.multiband;
  outline.may_have_ghosts = layout.epi;
  const CalibrationPlan* last = nullptr;
  for (const BatchPlan& batch : batches) {
    const Slice& slice = layout.slices[batch.slice];
    for (const FrameKey& key : batch.images)
      outline.sampling.size = std::max(outline.sampling.size, samples_in(source, layout, slice.images.at(key)));
    if (std::exchange(last, batch.calibration.get()) == batch.calibration.get()) continue;
    const Index samples = samples_in(source, layout, last->acs);
    outline.acs_samples = std::max(outline.acs_samples, samples);
    if (slice.images.size() > 1 || last->acs != slice.images.begin()->second)
      outline.separate_acs_samples = std::max(outline.separate_acs_samples, samples);
  }
  outline_shots(source, layout, batches, outline);
  // The frames of a series go on as they begin, and slices are alike.
  outline.samplings = count_samplings(
      source, layout,
      *std::ranges::max_element(batches, {}, [](const BatchPlan& batch) { return batch.images.size(); }));

  const Slice& slice = layout.slices[batches.front().slice];
  const Readouts& first = slice.images.at(batches.front().images.front());
  if (layout.cartesian) {
    outline_lines(source, layout, first, slice.images.at(batches.front().images.back()), outline);
  } else if (timed) {
    // This many readouts hold a whole shot, even one that is stored line by line.
    const Readouts some(first.begin(), first.begin() + std::min<Index>(std::ssize(first), 512));
    Journal unheard;
    FrameReader reader(source, layout, some);
    outline.times = TimeSpan::of(gather_trajectory(*open_cpu(), reader, true, unheard).sampling->times_s);
  }
  return outline;
}

}  // namespace mrirecon
