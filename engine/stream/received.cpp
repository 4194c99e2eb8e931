#include "engine/stream/received.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "recon/assembly/gather.hpp"

namespace mrirecon {

void mend_samples(ReceivedReadout& readout) {
  const AcquisitionHeader& header = readout.header;
  if (has_finite_samples({header, readout.trajectory, readout.samples})) return;
  readout.was_damaged = true;
  const auto is_finite = [](Complex value) { return std::isfinite(value.re) && std::isfinite(value.im); };
  for (Index i = 0; i < std::ssize(readout.samples); ++i) {
    if (is_finite(readout.samples[i])) continue;
    const Complex before = i % header.samples > 0 ? readout.samples[i - 1] : Complex{0, 0};
    const bool has_next = (i + 1) % header.samples > 0 && is_finite(readout.samples[i + 1]);
    readout.samples[i] = before * 0.5F + (has_next ? readout.samples[i + 1] * 0.5F : Complex{0, 0});
  }
}

bool belongs_to_an_image(const AcquisitionHeader& readout) {
  const bool is_reference = readout.has_any(Flag::calibration_only) && !readout.has_any(Flag::calibration_and_imaging);
  return !readout.has_any(Flag::noise) && !is_reference;
}

void warn_of_damage(const ReceivedReadout& readout, Journal& journal) {
  // A stream that is damaged throughout must not fill the memory with warnings.
  constexpr std::size_t most_warnings = 1000;
  if (!readout.was_damaged || journal.warnings.size() >= most_warnings) return;
  const bool costs = belongs_to_an_image(readout.header);
  const std::string image = name_of_image(readout.header.counters);
  journal.warn("damaged " + (costs ? image : "reference"),
               fmt::format("acquisition {} holds samples that are not finite (NaN or infinity), so {}", readout.number,
                           costs ? "the image of " + image + " is left out" : "they are taken from their neighbours"));
}

void merge_into(ReceivedReadouts& readouts, const ReceivedReadouts& more) {
  readouts.insert(readouts.end(), more.begin(), more.end());
  std::ranges::sort(readouts, {}, &ReceivedReadout::number);
  readouts.erase(std::unique(readouts.begin(), readouts.end()), readouts.end());
}

ReceivedScan::ReceivedScan(const ScanHeader& scan, const ReceivedReadouts& first) {
  header = scan;
  append(first);
}

void ReceivedScan::append(const ReceivedReadouts& more) {
  readouts.insert(readouts.end(), more.begin(), more.end());
  for (const auto& readout : more) index.push_back(readout->header);
}

void ReceivedScan::replace(const ReceivedReadouts& others) {
  readouts.clear();
  index.clear();
  append(others);
}

}  // namespace mrirecon
