#include "pipelines/stream/held.hpp"

#include <algorithm>

namespace mrirecon {

void merge_into(Held& held, const Held& more) {
  held.insert(held.end(), more.begin(), more.end());
  std::ranges::sort(held, {}, &HeldReadout::number);
  held.erase(std::unique(held.begin(), held.end()), held.end());
}

bool has_moved(const AcquisitionHeader& from, const AcquisitionHeader& to, double distance_mm) {
  const auto before = directions_of(from);
  const auto after = directions_of(to);
  return distance(to_vector(from.position_mm), to_vector(to.position_mm)) > distance_mm ||
         (before && after && !are_aligned({.directions = *before}, {.directions = *after}));
}

HeldSource::HeldSource(const ScanHeader& scan, const Held& readouts) {
  header = scan;
  append(readouts);
}

void HeldSource::append(const Held& readouts) {
  held.insert(held.end(), readouts.begin(), readouts.end());
  for (const auto& readout : readouts) index.push_back(readout->header);
}

}  // namespace mrirecon
