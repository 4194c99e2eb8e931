#include "recon/scan/shots.hpp"

#include <algorithm>

#include "recon/scan/limits.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon {
namespace {

std::vector<Readouts> imaging_shots(const ScanSource& source, Readouts lines) {
  std::erase_if(lines, [&](Index i) { return !is_imaging(source.index[i]); });
  return split_into_shots(source, lines);
}

/// Whether the shots take different lines, and are not just averages of the same ones.
bool are_interleaved(const ScanSource& source, std::span<const Readouts> shots) {
  std::set<std::uint16_t> lines;
  std::size_t longest = 0;
  for (const Readouts& shot : shots) {
    longest = std::max(longest, shot.size());
    for (const Index i : shot) lines.insert(source.index[i].counters.line);
  }
  return 2 * lines.size() > 3 * longest;
}

/// The navigator lines between a shot's last line and the next imaging readout, if they can give an image.
Readouts navigator_after(const ScanSource& source, const ScanLayout& layout, Index last_line) {
  constexpr Index fewest_lines = 4;
  const AcquisitionHeader& line = source.index[last_line];
  const LineSet grid(layout.solved);
  Readouts found;
  std::set<Index> lines;
  for (Index i = last_line + 1; i < std::ssize(source.index) && !is_imaging(source.index[i]); ++i) {
    const AcquisitionHeader& readout = source.index[i];
    if (!is_shot_navigator(readout) || readout.counters.slice != line.counters.slice ||
        FrameKey::of(readout.counters) != FrameKey::of(line.counters))
      continue;
    const Index ky = layout.placement.ky(readout.counters);
    if (readout.samples != line.samples || readout.kept_samples() != line.kept_samples() ||
        readout.echo_sample() >= readout.samples || readout.channels != line.channels ||
        readout.encoding_space != line.encoding_space || readout.trajectory_columns != line.trajectory_columns ||
        readout.is_compressed() || !grid.on_grid(ky, 0))
      return {};
    found.push_back(i);
    lines.insert(ky);
  }
  return std::ssize(lines) >= fewest_lines && *lines.begin() < 0 && *lines.rbegin() > 0 ? found : Readouts();
}

}  // namespace

std::vector<Readouts> split_into_shots(const ScanSource& source, const Readouts& lines) {
  const auto counters = [&](Index r) { return source.index[lines[r]].counters; };
  const auto blip = [&](Index r) { return Index{counters(r).line} - counters(r - 1).line; };
  const auto moves_on = [&](Index first, Index r) {
    // Siemens numbers the two directions as segments.
    const bool new_segment = r - first > 1 && counters(r).segment != counters(r - 1).segment &&
                             counters(r).segment != counters(r - 2).segment;
    return new_segment || counters(r).average != counters(first).average ||
           counters(r).partition != counters(first).partition;
  };
  std::vector<Readouts> shots;
  for (Index first = 0, end = 1; first < std::ssize(lines); first = end++) {
    while (end < std::ssize(lines) && blip(end) * blip(first + 1) > 0 && !moves_on(first, end)) ++end;
    shots.emplace_back(lines.begin() + first, lines.begin() + end);
  }
  return shots;
}

bool ascends(const ScanSource& source, const Readouts& shot) {
  return source.index[shot.back()].counters.line >= source.index[shot.front()].counters.line;
}

Readouts lines_running(const ScanSource& source, const Readouts& lines, bool upward) {
  Readouts kept;
  for (const Readouts& shot : split_into_shots(source, lines)) {
    if (ascends(source, shot) == upward) kept.insert(kept.end(), shot.begin(), shot.end());
  }
  return kept;
}

bool has_opposite_blips(const ScanSource& source, std::span<const Readouts> shots) {
  const auto line = [&](Index i) { return Index{source.index[i].counters.line}; };
  return std::ranges::any_of(shots, [&](const Readouts& shot) {
    const bool rises = ascends(source, shot);
    const Readouts& up = rises ? shot : shots.front();
    const Readouts& down = rises ? shots.front() : shot;
    // The halves of a scan from the centre outward also run both ways, but share next to no lines.
    const Index shared = std::min(line(up.back()), line(down.front())) - std::max(line(up.front()), line(down.back()));
    return rises != ascends(source, shots.front()) && shared > 4;
  });
}

std::vector<Readouts> shots_kept_apart(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                       const FrameKey& image, bool timed) {
  const bool have_phases = slice.with_shot_phases.contains(image);
  if (!have_phases && !(timed && layout.epi && layout.solved.z == 1)) return {};
  std::vector<Readouts> shots = imaging_shots(source, slice.images.at(image));
  if (!have_phases && !has_opposite_blips(source, shots)) shots.clear();
  if (std::ssize(shots) > limits::shots)
    throw Error("an image has {} shots with phases of their own, and the limit is {}", shots.size(), limits::shots);
  return shots;
}

bool is_shot_navigator(const AcquisitionHeader& readout) {
  return readout.has_any(Flag::navigator) &&
         !readout.has_any(Flag::noise, Flag::phase_correction, Flag::calibration_only, Flag::dummy);
}

std::vector<Readouts> navigators_of_shots(const ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                          const FrameKey& image, std::span<const Readouts> shots) {
  if (!slice.with_shot_phases.contains(image)) return {};
  std::vector<Readouts> navigators;
  for (const Readouts& shot : shots) {
    if (navigators.emplace_back(navigator_after(source, layout, shot.back())).empty()) return {};
  }
  return navigators;
}

void find_shot_phases(const ScanSource& source, ScanLayout& layout) {
  const ShotPhasing wanted = layout.corrections.shot_phases;
  if (!layout.epi || layout.solved.z > 1 || wanted == ShotPhasing::none) return;
  for (Slice& slice : layout.slices) {
    for (const auto& image : slice.images) {
      const std::optional<DiffusionWeighting> weighting = weighting_of(source.header, image.first);
      if ((wanted == ShotPhasing::all || (weighting && weighting->is_weighted())) &&
          are_interleaved(source, imaging_shots(source, image.second)))
        slice.with_shot_phases.insert(image.first);
    }
  }
}

}  // namespace mrirecon
