#include "recon/assembly/epi_shots.hpp"

#include <algorithm>

namespace mrirecon {

EpiShots::EpiShots(ScanSource& source, const ScanLayout& layout)
    : source_(source),
      layout_(layout),
      states_directions_(
          !layout.cartesian || layout.has_stored_kx ||
          std::ranges::any_of(layout.roles.imaging, [&](Index i) { return source.index[i].has_any(Flag::reversed); })) {
  const Roles& roles = layout.roles;
  const AcquisitionHeader& usual = source.index[roles.imaging.front()];
  if (roles.multiband > 1) find_single_bands();
  std::map<Index, std::vector<Readouts>> runs;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    const AcquisitionHeader& readout = source.index[i];
    if (std::ranges::binary_search(roles.imaging, i) || std::ranges::binary_search(roles.calibration, i)) {
      Slice& slice = slices_[slice_of(i)];
      if (slice.first_line < 0) slice.first_line = i;
      slice.last_line = i;
    } else if (std::ranges::binary_search(roles.phase_correction, i) && readout.samples == usual.samples &&
               readout.kept_samples() > 0 && !readout.is_compressed() &&
               (layout.cartesian || readout.trajectory_columns >= usual.trajectory_columns)) {
      std::vector<Readouts>& own = runs[slice_of(i)];
      if (own.empty() || own.back().back() < slices_[slice_of(i)].last_line ||
          source.index[own.back().back()].counters.repetition != readout.counters.repetition)
        own.emplace_back();
      own.back().push_back(i);
    }
  }
  for (const auto& slice : runs) {
    for (const Readouts& navigators : slice.second) add_run(slices_[slice.first], navigators);
  }
}

void EpiShots::find_single_bands() {
  // A navigator that is not flagged as a reference belongs to the line that follows it.
  std::map<std::uint16_t, bool> next_is_reference;
  is_single_band_.resize(source_.index.size());
  for (Index i = std::ssize(source_.index) - 1; i >= 0; --i) {
    const AcquisitionHeader& readout = source_.index[i];
    bool& next = next_is_reference[readout.counters.slice];
    if (!readout.has_any(Flag::phase_correction)) next = is_reference(readout);
    is_single_band_[i] = next || is_reference(readout);
  }
}

void EpiShots::add_run(Slice& slice, const Readouts& navigators) const {
  Run run{navigators.front(), {}};
  Navigators all{navigators, {}};
  for (const Index i : navigators) {
    all.are_backward.push_back(is_backward(i, std::ssize(all.are_backward)));
    Navigators& set = run.sets[source_.index[i].counters.segment];
    set.readouts.push_back(i);
    set.are_backward.push_back(all.are_backward.back());
  }
  const auto has_both_directions = [](const auto& set) {
    return std::ranges::count(set.second.are_backward, !set.second.are_backward.front()) > 0;
  };
  // Siemens numbers the two directions as segments.
  if (!std::ranges::all_of(run.sets, has_both_directions)) run.sets = {{0, all}};
  if (!has_both_directions(*run.sets.begin())) return;
  // In an odd number the two directions have the same mean time, so that off-resonance cancels.
  for (auto& set : run.sets) {
    Navigators& own = set.second;
    if (own.readouts.size() <= 2 || own.readouts.size() % 2 == 1) continue;
    own.readouts.pop_back();
    own.are_backward.pop_back();
  }
  slice.runs.push_back(std::move(run));
}

bool EpiShots::is_backward(Index readout, Index place) const {
  if (!states_directions_) return place % 2 == 1;
  const AcquisitionHeader& header = source_.index[readout];
  if (layout_.cartesian) return header.has_any(Flag::reversed);
  ReadoutBuffer buffer;
  const Acquisition stored = source_.fetch(readout, buffer);
  return layout_.position(stored, header.samples - header.discard_post - 1).x <
         layout_.position(stored, header.discard_pre).x;
}

const Navigators* EpiShots::navigators_of(Index readout) const {
  const Counters& counters = source_.index[readout].counters;
  const auto found = slices_.find(slice_of(readout));
  if (found == slices_.end() || found->second.runs.empty()) return nullptr;
  const Slice& slice = found->second;
  const bool follow = slice.runs.front().first > slice.first_line && slice.runs.back().first > slice.last_line;
  auto run = std::ranges::upper_bound(slice.runs, readout, {}, &Run::first);
  if ((!follow || run == slice.runs.end()) && run != slice.runs.begin()) --run;
  const auto set = run->sets.find(counters.segment);
  return &(set != run->sets.end() ? set : run->sets.begin())->second;
}

const Navigators& EpiShots::first_navigators(Index readout) const {
  return slices_.at(slice_of(readout)).runs.front().sets.begin()->second;
}

}  // namespace mrirecon
