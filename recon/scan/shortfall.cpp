#include "recon/scan/shortfall.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrirecon {

void warn_of_short_repetitions(const ScanSource& source, const ScanLayout& layout, Journal& journal) {
  // Calibration comes with some repetitions and not with others.
  const auto only_images = [&](Index i) {
    return !source.index[i].has_any(Flag::calibration_only, Flag::calibration_and_imaging);
  };
  for (const Slice& slice : layout.slices) {
    // By the image's counters but the repetition.
    std::map<FrameKey, Index> earlier;
    for (const auto& image : slice.images) {
      FrameKey others = image.first;
      others.repetition = 0;
      const Index count = std::ranges::count_if(image.second, only_images);
      Index& fewest = earlier.try_emplace(others, count).first->second;
      // Interleaved patterns differ by a line.
      if (count + 1 < fewest && 10 * count < 9 * fewest) {
        journal.warn(
            "short repetition",
            fmt::format("repetition {} has {} readouts where earlier ones have {} or more, so its image may be "
                        "wrong; the scan may have been cut short",
                        image.first.repetition, count, fewest));
      }
      fewest = std::min(fewest, count);
    }
  }
}

std::set<std::uint16_t> whole_repetitions(const ScanSource& source) {
  std::map<std::uint16_t, Index> counts;
  std::set<std::uint16_t> slices;
  Index highest_partition = 0;
  const AcquisitionHeader* last = nullptr;
  for (const AcquisitionHeader& readout : source.index) {
    if (!is_imaging(readout)) continue;
    ++counts[readout.counters.repetition];
    slices.insert(readout.counters.slice);
    highest_partition = std::max<Index>(highest_partition, readout.counters.partition);
    last = &readout;
  }
  if (last == nullptr || last->encoding_space >= source.header.encodings.size()) return {};

  // Only the repetition in which the scan broke off is in doubt. It is held against the others, or else the header.
  const Counters& end = last->counters;
  const Index count = counts.extract(end.repetition).mapped();
  const CounterLimits& promised = source.header.encodings[last->encoding_space].limits;
  const bool is_flagged =
      last->has_any(Flag::last_in_repetition) && promised.is_last_image(end) && highest_partition >= promised.partition;
  const bool has_every_slice = std::ssize(slices) >= promised.slices;
  std::set<std::uint16_t> whole;
  Index fewest = std::numeric_limits<Index>::max();
  for (const auto& other : counts) {
    whole.insert(other.first);
    fewest = std::min(fewest, other.second);
  }
  const bool has_every_line = static_cast<double>(count) == promised.readouts() * static_cast<double>(slices.size());
  if (counts.empty() ? has_every_slice && (is_flagged || has_every_line) : count >= fewest)
    whole.insert(end.repetition);
  return whole;
}

Readouts keep_repetitions(ScanSource& source, const std::set<std::uint16_t>& whole, const std::string& fault) {
  if (whole.empty()) throw Error("{} and before its first repetition is whole; copy or convert it again", fault);
  Readouts kept;
  for (Index i = 0; i < std::ssize(source.index); ++i) {
    // Noise and reference scans may have repetition counters of their own.
    if (!is_imaging(source.index[i]) || whole.contains(source.index[i].counters.repetition)) kept.push_back(i);
  }
  source.warnings["truncated"] =
      fmt::format("{}. Its {} whole repetitions are used, and {} further readouts are left out", fault, whole.size(),
                  source.index.size() - kept.size());
  keep_only(kept, source.index);
  return kept;
}

}  // namespace mrirecon
