#include "recon/assembly/gather.hpp"

#include <algorithm>
#include <limits>

#include "primitives/core/error.hpp"

namespace mrirecon {

PlacedLines::PlacedLines(const ScanSource& source, const ScanLayout& layout, const Readouts& all)
    : placement(layout.placement_of(source.index[all.front()])),
      shape_(layout.solved),
      is_pooled_(layout.pools_contrasts) {
  const LineSet grid(shape_);
  for (const Index i : all) {
    const AcquisitionHeader& readout = source.index[i];
    if (&layout.placement_of(readout) != &placement) continue;
    if (!grid.on_grid(placement.ky(readout.counters), placement.kz(readout.counters))) continue;
    if (readout.echo_sample() >= readout.samples) {
      throw Error("acquisition {} has {} samples but its centre at sample {}", i, readout.samples,
                  readout.echo_sample());
    }
    readouts.push_back(i);
    slots_.push_back(key_of(readout.counters));
  }
  if (readouts.empty())
    throw Error("every line of an image lies outside the encoded matrix; check the header's limits");
  std::ranges::sort(slots_);
  slots_.erase(std::unique(slots_.begin(), slots_.end()), slots_.end());
  for (const Slot& slot : slots_) lines.push_back(slot.first);
}

PlacedLines::Slot PlacedLines::key_of(const Counters& counters) const {
  return {wrap(placement.ky(counters), shape_.y) + shape_.y * wrap(placement.kz(counters), shape_.z),
          is_pooled_ ? counters.contrast : 0};
}

Index PlacedLines::slot_of(const Counters& counters) const {
  return std::ranges::lower_bound(slots_, key_of(counters)) - slots_.begin();
}

std::vector<std::uint16_t> PlacedLines::contrasts() const {
  std::vector<std::uint16_t> by_sample;
  for (const Slot& slot : slots_) by_sample.insert(by_sample.end(), is_pooled_ ? shape_.x : 0, slot.second);
  return by_sample;
}

std::vector<float> PlacedLines::line_noise(const ScanSource& source) const {
  if (readouts.size() == lines.size()) return {};
  std::vector<float> counts(lines.size());
  for (const Index i : readouts) ++counts[slot_of(source.index[i].counters)];
  float mean = 0;
  for (const float count : counts) mean += 1 / count / static_cast<float>(counts.size());
  std::ranges::transform(counts, counts.begin(), [mean](float count) { return 1 / count / mean; });
  return counts;
}

std::string name_of_image(const Counters& counters) {
  return fmt::format("slice {}, contrast {}, phase {}, repetition {} and set {}", counters.slice, counters.contrast,
                     counters.phase, counters.repetition, counters.set);
}

bool has_finite_samples(const Acquisition& acquisition) {
  const AcquisitionHeader& header = acquisition.header;
  if (header.kept_samples() <= 0) return true;
  int faults = 0;
  for (Index channel = 0; channel < header.channels; ++channel) {
    const auto* values =
        reinterpret_cast<const float*>(acquisition.samples.data() + channel * header.samples + header.discard_pre);
    for (Index i = 0; i < 2 * header.kept_samples(); ++i) {
      faults |= std::abs(values[i]) <= std::numeric_limits<float>::max() ? 0 : 1;
    }
  }
  return faults == 0;
}

void check_finite(const Acquisition& acquisition) {
  if (has_finite_samples(acquisition)) return;
  const Counters& counters = acquisition.header.counters;
  const std::string readout =
      acquisition.header.has_any(Flag::noise)
          ? "a noise readout"
          : fmt::format("line {} of partition {} in {}", counters.line, counters.partition, name_of_image(counters));
  throw Error("{} holds samples that are not finite (NaN or infinity); convert the scan again", readout);
}

}  // namespace mrirecon
