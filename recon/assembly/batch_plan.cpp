#include "recon/assembly/batch_plan.hpp"

#include <algorithm>

#include "recon/scan/series.hpp"

namespace mrirecon {
namespace {

/// A batch has at most this many voxels times channels times images, and this many images.
constexpr Index most_elements = Index{1} << 25;
constexpr Index most_images = 16;
constexpr Index most_pooled_images = 32;

/// Whether readouts sample the centre of k-space well enough to calibrate from.
bool fills_centre(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  return layout.cartesian ? has_centre(source, layout, readouts, 12)
                          : samples_in(source, layout, readouts) >= voxels(layout.solved);
}

bool is_blank(ScanSource& source, const Readouts& readouts) {
  ReadoutBuffer buffer;
  return std::ranges::all_of(readouts, [&](Index i) {
    return std::ranges::all_of(source.fetch(i, buffer).samples,
                               [](Complex value) { return value.re == 0 && value.im == 0; });
  });
}

/// The same for the images of one group.
FrameKey group_of(FrameKey image, Grouping grouping) {
  if (grouping == Grouping::contrasts || grouping == Grouping::contrasts_and_time) image.contrast = 0;
  if (grouping == Grouping::time || grouping == Grouping::contrasts_and_time) image.repetition = image.phase = 0;
  return image;
}

/// A frame that is much sparser than the ACS has no centre of its own to add.
bool can_add_to(const ScanSource& source, const ScanLayout& layout, const Readouts& acs, const Readouts& image) {
  return image != acs && 3 * samples_in(source, layout, image) >= 2 * samples_in(source, layout, acs) &&
         (!layout.cartesian || has_centre(source, layout, image, 6));
}

/// Finds the calibrations of one slice.
class CalibrationFinder {
 public:
  CalibrationFinder(const ScanSource& source, const ScanLayout& layout, const Slice& slice)
      : source_(source), layout_(layout), slice_(slice) {
    for (const auto& entry : slice.calibration) starts_.emplace(entry.first.repetition, entry.first);
    std::erase_if(starts_, [&](const auto& start) { return !is_separate(start.second) && !shots_agree(start.second); });
    if (starts_.empty()) starts_.emplace(0, first_image());
    // Contrasts share a calibration, and so keep their relative phase. A later repetition takes over if it brings a
    // whole one, so that the maps follow a series that calibrates again.
    std::erase_if(starts_, [&, first = starts_.begin()->first](const auto& start) {
      return start.first != first && !fills_centre(source, layout, flagged(start.second));
    });
  }

  [[nodiscard]] FrameKey key_for(const FrameKey& image) const {
    const auto after = starts_.upper_bound(image.repetition);
    return (after == starts_.begin() ? after : std::prev(after))->second;
  }

  /// A separate reference scan, or else the image, joined by others if it does not fill the centre of k-space.
  [[nodiscard]] CalibrationPlan plan(const FrameKey& key) const {
    if (slice_.group) return plan_group(key);
    if (is_separate(key)) return {key, flagged(key), {}, fills_centre(source_, layout_, flagged(key))};
    if (!shots_agree(key)) return {key, flagged(key), {}, false};
    CalibrationPlan pooled = pool(key, false);
    const bool interleaved = layout_.cartesian && space().calibration_mode == "interleaved";
    if (!interleaved || fills_centre(source_, layout_, pooled.acs)) return pooled;
    return pool(key, true);
  }

 private:
  [[nodiscard]] const EncodingSpace& space() const { return source_.header.encodings[layout_.roles.encoding_space]; }

  [[nodiscard]] bool shots_agree(const FrameKey& key) const { return !slice_.with_shot_phases.contains(key); }

  /// The first whose shots agree, if there is one.
  [[nodiscard]] FrameKey first_image() const {
    const auto found = std::ranges::find_if(slice_.images, [&](const auto& image) { return shots_agree(image.first); });
    return (found != slice_.images.end() ? found : slice_.images.begin())->first;
  }

  [[nodiscard]] CalibrationPlan plan_group(const FrameKey& key) const {
    const auto weakness = [&](const auto& image) {
      const DiffusionWeighting weighting = weighting_of(source_.header, image.first).value_or(DiffusionWeighting{});
      return std::pair(!shots_agree(image.first), weighting.is_weighted() ? weighting.b_value : 0);
    };
    const auto strongest = std::ranges::min_element(slice_.images, {}, weakness);
    const bool is_best = weakness(*strongest) == std::pair(false, 0.0) ||
                         std::ranges::all_of(source_.header.diffusion, &DiffusionWeighting::is_weighted);
    CalibrationPlan made{key, flagged(key), {}, is_best, {}, strongest->second};
    for (const Index s : slice_.group.value().slices) {
      const std::map<FrameKey, Readouts>& own = layout_.slices[s].calibration;
      made.references.push_back(own.contains(key) ? own.at(key) : own.begin()->second);
    }
    return made;
  }

  [[nodiscard]] bool is_separate(const FrameKey& key) const {
    return slice_.calibration.contains(key) && (!layout_.roles.embedded_calibration || !slice_.images.contains(key));
  }

  [[nodiscard]] const Readouts& flagged(const FrameKey& key) const {
    return (is_separate(key) ? slice_.calibration : slice_.images).at(key);
  }

  [[nodiscard]] CalibrationPlan pool(const FrameKey& first, bool any_contrast) const {
    std::vector<FrameKey> keys;
    for (auto image = slice_.images.find(first); image != slice_.images.end(); ++image) {
      const FrameKey& key = image->first;
      if (!shots_agree(key)) continue;
      if (any_contrast || (key.contrast == first.contrast && key.set == first.set)) keys.push_back(key);
      if (keys.size() == 1 && fills_centre(source_, layout_, image->second)) return {first, image->second};
    }
    std::ranges::stable_sort(keys, {}, &FrameKey::repetition);
    keys.resize(std::min(std::ssize(keys), most_pooled_images));

    CalibrationPlan pooled{first, {}};
    for (const FrameKey& key : keys) {
      const Readouts& readouts = slice_.images.at(key);
      pooled.acs.insert(pooled.acs.end(), readouts.begin(), readouts.end());
      // Interleaved lines of a changing object disagree, and disagree less the more of them are averaged.
      if (!layout_.cartesian && fills_centre(source_, layout_, pooled.acs)) return pooled;
    }
    pooled.is_complete =
        (std::ssize(keys) == most_pooled_images || space().limits.repetition == keys.back().repetition) &&
        fills_centre(source_, layout_, pooled.acs);
    return pooled;
  }

  const ScanSource& source_;
  const ScanLayout& layout_;
  const Slice& slice_;
  /// The first calibration of each repetition from which one holds.
  std::map<std::uint16_t, FrameKey> starts_;
};

void add_in_order(ScanSource& source, const ScanLayout& layout, Index s, std::vector<BatchPlan>& batches) {
  std::shared_ptr<const CalibrationPlan> calibration;
  std::vector<FrameKey> keys;
  for (const auto& image : layout.slices[s].images) keys.push_back(image.first);
  std::ranges::stable_sort(keys, {}, &FrameKey::repetition);
  for (const FrameKey& key : keys) {
    const Readouts& readouts = layout.slices[s].images.at(key);
    if (!calibration && is_blank(source, readouts)) continue;
    if (!calibration) calibration = std::make_shared<CalibrationPlan>(CalibrationPlan{key, readouts});
    batches.push_back({s, {key}, calibration});
  }
}

void add_groups(const ScanSource& source, const ScanLayout& layout, Index s, Grouping grouping,
                std::vector<BatchPlan>& batches) {
  const Slice& slice = layout.slices[s];
  const CalibrationFinder finder(source, layout, slice);
  std::map<FrameKey, std::vector<FrameKey>> groups;
  for (const auto& image : slice.images)
    groups[couples(grouping) ? group_of(image.first, grouping) : finder.key_for(image.first)].push_back(image.first);

  const Index each = std::clamp<Index>(most_elements / (voxels(layout.solved) * layout.roles.channels), 1, most_images);
  for (const auto& group : groups) {
    const std::vector<FrameKey>& images = group.second;
    CalibrationPlan calibration = finder.plan(finder.key_for(images.front()));
    if (!slice.group && couples(grouping)) {
      std::ranges::copy_if(images, std::back_inserter(calibration.companions), [&](const FrameKey& key) {
        return !slice.with_shot_phases.contains(key) &&
               can_add_to(source, layout, calibration.acs, slice.images.at(key));
      });
    } else if (!slice.group) {
      calibration.companions = companions_in(source, layout, slice, calibration.key.repetition, calibration.acs);
    }
    const BatchPlan whole{s, images, std::make_shared<CalibrationPlan>(std::move(calibration))};
    std::ranges::copy(split_batches({whole}, couples(grouping) ? std::ssize(images) : each),
                      std::back_inserter(batches));
  }
}

}  // namespace

bool has_centre(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts, Index lines) {
  const Shape size = layout.lines_of(source, readouts).full_box(0, 0, lines).size;
  return size.y >= std::min(lines, layout.solved.y) && size.z >= std::min(lines, layout.solved.z);
}

Index samples_in(const ScanSource& source, const ScanLayout& layout, const Readouts& readouts) {
  if (layout.cartesian && layout.pools_contrasts) return std::ssize(readouts) * layout.solved.x;
  if (layout.cartesian) return layout.lines_of(source, readouts).count() * layout.solved.x;
  Index count = 0;
  for (const Index i : readouts) count += source.index[i].kept_samples();
  return count;
}

std::vector<FrameKey> companions_in(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                    std::uint16_t repetition, const Readouts& acs) {
  return images_in(slice, repetition, [&](const Readouts& image) { return can_add_to(source, layout, acs, image); });
}

std::vector<FrameKey> images_in(const Slice& slice, std::uint16_t repetition,
                                const std::function<bool(const Readouts&)>& test) {
  std::vector<FrameKey> all;
  for (auto image = slice.images.begin(); image != slice.images.end();) {
    const std::uint16_t set = image->first.set;
    image = slice.images.lower_bound({set, repetition, 0, 0});
    for (; image != slice.images.end() && image->first.set == set && image->first.repetition == repetition; ++image) {
      if (!slice.with_shot_phases.contains(image->first) && test(image->second)) all.push_back(image->first);
    }
    image = slice.images.upper_bound({set, UINT16_MAX, UINT16_MAX, UINT16_MAX});
  }
  // An even spread stands for a long series.
  const Index count = std::min(std::ssize(all), most_images);
  std::vector<FrameKey> spread(count);
  for (Index i = 0; i < count; ++i) spread[i] = all[i * std::ssize(all) / count];
  return spread;
}

std::vector<BatchPlan> plan_batches(ScanSource& source, const ScanLayout& layout, Grouping grouping) {
  std::vector<BatchPlan> batches;
  for (Index s = 0; s < std::ssize(layout.slices); ++s) {
    if (layout.group_of(s).front() != s) continue;
    grouping == Grouping::in_order ? add_in_order(source, layout, s, batches)
                                   : add_groups(source, layout, s, grouping, batches);
  }
  return batches;
}

std::vector<BatchPlan> split_batches(const std::vector<BatchPlan>& batches, Index most) {
  std::vector<BatchPlan> smaller;
  for (const BatchPlan& batch : batches) {
    for (Index first = 0; first < std::ssize(batch.images); first += most) {
      const auto images = std::span(batch.images).subspan(first, std::min(most, std::ssize(batch.images) - first));
      smaller.push_back({batch.slice, {images.begin(), images.end()}, batch.calibration});
    }
  }
  return smaller;
}

std::vector<BatchPlan> share_of(const std::vector<BatchPlan>& batches, Index part, Index parts, bool whole_slices) {
  std::vector<Index> images(parts);
  std::vector<BatchPlan> share;
  Index taker = 0;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (!whole_slices || i == 0 || batches[i].slice != batches[i - 1].slice)
      taker = std::ranges::min_element(images) - images.begin();
    if (taker == part) share.push_back(batches[i]);
    images[taker] += std::ssize(batches[i].images);
  }
  return share;
}

}  // namespace mrirecon
