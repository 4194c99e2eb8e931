#include "engine/stream/cutter.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {

bool Cutter::looks_complete(const Slice& slice, const Open& open, const AcquisitionHeader& readout) const {
  if (readouts_each_ > 0) return open.imaging == readouts_each_;
  if (!trusts_hints_ || !limits_.is_last_image(readout.counters)) return false;
  // Some converters flag the end of every partition.
  const bool is_flagged = !is_volume_ && readout.has_any(Flag::last_in_slice, Flag::last_in_repetition);
  return is_flagged || open.imaging == slice.longest ||
         (open.imaging > slice.longest && static_cast<double>(open.imaging) == limits_.readouts());
}

bool Cutter::is_straggler(const Slice& slice, const AcquisitionHeader& readout) const {
  if (mode_ != Mode::real_time || readouts_each_ > 0 || slice.last.readouts.empty() ||
      readout.counters.repetition != slice.last_repetition || slice.open.contains(slice.last_repetition))
    return false;
  return !slice.last.readouts.back()->header.has_any(Flag::last_in_slice, Flag::last_in_repetition) &&
         std::ranges::none_of(slice.last.readouts, [&](const auto& earlier) {
           return earlier->header.counters.line == readout.counters.line;
         });
}

Cutter::Open& Cutter::open_for(Slice& slice, const AcquisitionHeader& readout) {
  const std::uint16_t repetition = readout.counters.repetition;
  if (mode_ == Mode::real_time || !is_imaging(readout) || slice.done.erase(repetition) == 0)
    return slice.open[repetition];
  if (repetition != slice.last_repetition) {
    throw Error(
        "a line of repetition {} came after its images had gone out; set the parameter wait to true for this scan",
        repetition);
  }
  trusts_hints_ = false;
  Open& open = slice.open[repetition];
  merge_into(slice.last.readouts, open.readouts);
  open = std::move(slice.last);
  slice.last = {};
  return open;
}

Part Cutter::cut(Slice& slice, std::uint16_t repetition) {
  slice.last = std::move(slice.open.extract(repetition).mapped());
  // A reference scan may have had a repetition to itself.
  std::erase_if(slice.open, [&](const auto& other) {
    if (other.second.imaging > 0 || other.first > repetition) return false;
    merge_into(slice.last.readouts, other.second.readouts);
    return true;
  });
  slice.last_repetition = repetition;
  slice.longest = std::max(slice.longest, slice.last.imaging);
  slice.done.insert(repetition);
  return {slice.last.readouts, noise_, shared_references_};
}

void Cutter::add_follower(ReceivedReadout readout) {
  const auto slice = slices_.find(readout.header.counters.slice);
  if (slice == slices_.end()) return;
  const auto open = slice->second.open.find(readout.header.counters.repetition);
  if (open == slice->second.open.end() || open->second.imaging == 0) return;
  open->second.has_followers = true;
  open->second.readouts.push_back(std::make_shared<ReceivedReadout>(std::move(readout)));
}

std::vector<Part> Cutter::add(ReceivedReadout readout) {
  readout.number = arrived_++;
  const Scope scope = scope_of_(readout.header);
  if (scope == Scope::none) return {};
  mend_samples(readout);
  if (scope == Scope::previous_lines) {
    add_follower(std::move(readout));
    return {};
  }
  if (scope == Scope::scan) {
    ReceivedReadouts& shared = readout.header.has_any(Flag::noise) ? noise_ : shared_references_;
    shared.push_back(std::make_shared<ReceivedReadout>(std::move(readout)));
    return {};
  }
  std::vector<Part> parts;
  if (const auto waiting = std::exchange(almost_complete_, std::nullopt))
    parts.push_back(cut(slices_[waiting->first], waiting->second));
  Slice& slice = slices_[readout.header.counters.slice];
  if (is_imaging(readout.header) && is_straggler(slice, readout.header)) {
    slice.longest = std::max(slice.longest, ++slice.last.imaging);
    return parts;
  }
  if (readouts_each_ > 0)
    readout.header.counters.repetition = static_cast<std::uint16_t>(slice.imaging / readouts_each_);
  const AcquisitionHeader header = readout.header;
  const std::uint16_t repetition = header.counters.repetition;
  if (mode_ != Mode::whole) {
    std::vector<std::uint16_t> passed;
    for (auto open = slice.open.begin(); open != slice.open.lower_bound(repetition); ++open) {
      if (open->second.has_last_counters) passed.push_back(open->first);
    }
    for (const std::uint16_t earlier : passed) parts.push_back(cut(slice, earlier));
  }

  Open& open = open_for(slice, header);
  open.readouts.push_back(std::make_shared<ReceivedReadout>(std::move(readout)));
  if (!is_imaging(header)) return parts;
  ++open.imaging;
  ++slice.imaging;
  open.has_last_counters = open.has_last_counters || limits_.is_last_image(header.counters);
  if (mode_ == Mode::whole || !looks_complete(slice, open, header)) return parts;
  if (open.has_followers) {
    almost_complete_ = {header.counters.slice, repetition};
  } else {
    parts.push_back(cut(slice, repetition));
  }
  return parts;
}

Part Cutter::finish() {
  Part rest{{}, noise_, shared_references_};
  for (const auto& slice : slices_) {
    for (const auto& open : slice.second.open) {
      rest.readouts.insert(rest.readouts.end(), open.second.readouts.begin(), open.second.readouts.end());
    }
  }
  merge_into(rest.readouts, {});
  slices_.clear();
  almost_complete_.reset();
  return rest;
}

}  // namespace mrirecon
