#include "recon/assembly/epi_shots.hpp"

#include <algorithm>

namespace mrirecon {

EpiShots::EpiShots(const ScanSource& source, const Roles& roles) : source_(source) {
  const AcquisitionHeader& usual = source.index[roles.imaging.front()];
  std::map<std::uint16_t, std::vector<Readouts>> runs;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    const AcquisitionHeader& readout = source.index[i];
    if (std::ranges::binary_search(roles.imaging, i) || std::ranges::binary_search(roles.calibration, i)) {
      Slice& slice = slices_[readout.counters.slice];
      if (slice.first_line < 0) slice.first_line = i;
      slice.last_line = i;
    } else if (std::ranges::binary_search(roles.phase_correction, i) && readout.samples == usual.samples &&
               readout.kept_samples() > 0 && !readout.is_compressed()) {
      std::vector<Readouts>& own = runs[readout.counters.slice];
      if (own.empty() || own.back().back() < slices_[readout.counters.slice].last_line) own.emplace_back();
      own.back().push_back(i);
    }
  }
  const auto has_both_directions = [&](const auto& set) {
    const auto reversed =
        std::ranges::count_if(set.second, [&](Index i) { return source.index[i].has_any(Flag::reversed); });
    return reversed > 0 && reversed < std::ssize(set.second);
  };
  for (const auto& slice : runs) {
    for (const Readouts& navigators : slice.second) {
      Run run{navigators.front(), {}};
      for (const Index i : navigators) run.sets[source.index[i].counters.segment].push_back(i);
      // Siemens numbers the two directions as segments.
      if (!std::ranges::all_of(run.sets, has_both_directions)) run.sets = {{0, navigators}};
      if (!has_both_directions(*run.sets.begin())) continue;
      // In an odd number the two directions have the same mean time, so that off-resonance cancels.
      for (auto& set : run.sets) {
        if (set.second.size() > 2 && set.second.size() % 2 == 0) set.second.pop_back();
      }
      slices_[slice.first].runs.push_back(std::move(run));
    }
  }
}

const Readouts* EpiShots::navigators_of(Index readout) const {
  const Counters& counters = source_.index[readout].counters;
  const Slice& slice = slices_.at(counters.slice);
  if (slice.runs.empty()) return nullptr;
  const bool follow = slice.runs.front().first > slice.first_line && slice.runs.back().first > slice.last_line;
  auto run = std::ranges::upper_bound(slice.runs, readout, {}, &Run::first);
  if (!follow && run != slice.runs.begin()) --run;
  const auto set = run->sets.find(counters.segment);
  return &(set != run->sets.end() ? set : run->sets.begin())->second;
}

}  // namespace mrirecon
