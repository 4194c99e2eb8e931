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
