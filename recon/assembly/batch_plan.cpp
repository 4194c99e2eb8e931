#include "recon/assembly/batch_plan.hpp"

#include <algorithm>

namespace mrirecon {
namespace {

/// Voxels times channels times images.
constexpr Index most_elements = Index{1} << 25;
constexpr Index most_pooled_images = 32;

/// The first calibration of the latest repetition that has one, so that contrasts share maps and keep their relative
/// phase, while maps still follow a series that calibrates again.
FrameKey calibration_for(const Slice& slice, const FrameKey& image) {
  if (slice.calibration.empty()) return slice.images.begin()->first;
  FrameKey best = slice.calibration.begin()->first;
  for (const auto& entry : slice.calibration) {
    if (entry.first.repetition > best.repetition && entry.first.repetition <= image.repetition) best = entry.first;
  }
  return best;
}

Index count_samples(const ScanSource& source, const Readouts& readouts) {
  Index count = 0;
  for (const Index i : readouts) count += source.index[i].kept_samples();
  return count;
}

/// A separate reference scan, or else the first image, joined by others of its contrast if it does not fill the
/// centre of k-space.
Readouts calibration_readouts(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                              const FrameKey& first) {
  const auto flagged = slice.calibration.find(first);
  if (flagged != slice.calibration.end() && (!layout.roles.embedded_calibration || !slice.images.contains(first))) {
    return flagged->second;
  }
  const auto pool = [&](bool any_contrast) {
    Readouts pooled;
    Index images = 0;
    for (auto image = slice.images.find(first); image != slice.images.end(); ++image) {
      if (!any_contrast && (image->first.contrast != first.contrast || image->first.set != first.set)) continue;
      pooled.insert(pooled.end(), image->second.begin(), image->second.end());
      // Interleaved lines of a changing object disagree, and disagree less the more of them are averaged.
      const bool interleaved = layout.cartesian && images > 0;
      if (++images == most_pooled_images || (!interleaved && fills_centre(source, layout, pooled))) break;
    }
    return pooled;
  };
  Readouts pooled = pool(false);
  const bool interleaved =
      layout.cartesian && source.header.encodings[layout.roles.encoding_space].calibration_mode == "interleaved";
  return interleaved && !fills_centre(source, layout, pooled) ? pool(true) : pooled;
}

/// The same for the images of one group.
FrameKey group_of(FrameKey image, Grouping grouping) {
  if (grouping == Grouping::contrasts || grouping == Grouping::contrasts_and_time) image.contrast = 0;
  if (grouping == Grouping::time || grouping == Grouping::contrasts_and_time) image.repetition = image.phase = 0;
  return image;
}

}  // namespace

bool fills_centre(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  if (!layout.cartesian) return count_samples(source, readouts) >= voxels(layout.solved);
  constexpr Index enough = 12;
  const Shape size = layout.lines_of(source, readouts).full_box(0, 0, enough).size;
  return size.y >= std::min(enough, layout.solved.y) && size.z >= std::min(enough, layout.solved.z);
}

std::vector<BatchPlan> plan_batches(const ScanSource& source, const ScanLayout& layout, Grouping grouping) {
  constexpr Index most_images = 16;
  const Index batch =
      std::clamp<Index>(most_elements / (voxels(layout.solved) * layout.roles.channels), 1, most_images);
  std::vector<BatchPlan> units;
  for (Index s = 0; s < std::ssize(layout.slices); ++s) {
    const Slice& slice = layout.slices[s];
    std::vector<FrameKey> keys;
    for (const auto& image : slice.images) keys.push_back(image.first);
    std::ranges::stable_sort(keys, {}, [&](const FrameKey& key) { return group_of(key, grouping); });
    std::optional<FrameKey> current;
    for (const FrameKey& key : keys) {
      const FrameKey calibration = calibration_for(slice, key);
      const FrameKey group = grouping == Grouping::none ? calibration : group_of(key, grouping);
      if (group != current || (grouping == Grouping::none && std::ssize(units.back().images) == batch)) {
        units.push_back({s, {}, calibration_readouts(source, layout, slice, calibration)});
        current = group;
      }
      units.back().images.push_back(key);
      const Readouts& readouts = slice.images.at(key);
      const Index samples = layout.cartesian ? std::min(std::ssize(readouts) * layout.solved.x, voxels(layout.solved))
                                             : count_samples(source, readouts);
      units.back().most_samples = std::max(units.back().most_samples, samples);
    }
  }
  return units;
}

std::vector<BatchPlan> split_batches(const std::vector<BatchPlan>& units, Index most_images) {
  std::vector<BatchPlan> smaller;
  for (const BatchPlan& batch : units) {
    for (Index first = 0; first < std::ssize(batch.images); first += most_images) {
      const auto images = std::span(batch.images).subspan(first, std::min(most_images, std::ssize(batch.images) - first));
      smaller.push_back({batch.slice, {images.begin(), images.end()}, batch.calibration, batch.most_samples});
    }
  }
  return smaller;
}

std::vector<BatchPlan> share_of(const std::vector<BatchPlan>& units, Index part, Index parts) {
  std::vector<Index> images(parts);
  std::vector<BatchPlan> share;
  for (const BatchPlan& batch : units) {
    const auto lightest = std::ranges::min_element(images);
    if (lightest - images.begin() == part) share.push_back(batch);
    *lightest += std::ssize(batch.images);
  }
  return share;
}

}  // namespace mrirecon
