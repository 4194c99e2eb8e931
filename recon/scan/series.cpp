#include "recon/scan/series.hpp"

namespace mrirecon {
namespace {

std::optional<double> time_of(const std::vector<double>& times_ms, TimesFollow follow, const FrameKey& frame) {
  const std::size_t entry = follow == TimesFollow::contrast ? frame.contrast
                            : follow == TimesFollow::set    ? frame.set
                                                            : 0;
  const bool is_known = follow != TimesFollow::nothing && entry < times_ms.size() && !std::isnan(times_ms[entry]);
  return is_known ? std::optional(times_ms[entry]) : std::nullopt;
}

}  // namespace

ImageLabel label_of(const ScanSource& source, const Slice& slice, const Series& series, const FrameKey& frame) {
  const auto found = slice.images.find(frame);
  const Readouts& readouts = (found != slice.images.end() ? found : slice.images.begin())->second;
  ImageLabel label{slice.geometry, source.index[readouts.front()]};
  if (const ScanHeader& header = source.header; !series.fits_contrasts) {
    label.echo_time_ms = time_of(header.echo_times_ms, header.echoes_follow, frame);
    label.inversion_time_ms = time_of(header.inversion_times_ms, header.inversions_follow, frame);
  }
  Counters& counters = label.readout.counters;
  counters.contrast = frame.contrast;
  counters.phase = frame.phase;
  counters.repetition = frame.repetition;
  counters.set = frame.set;
  if (slice.phase_ticks > 0)
    label.readout.physiology_stamps[0] = static_cast<std::uint32_t>(std::llround(slice.phase_ticks * frame.phase));
  const Vector centre = to_vector(label.readout.position_mm);
  const auto directions = directions_of(label.readout);
  if (slice.moves && directions && std::isfinite(dot(centre, centre))) {
    label.geometry.centre_mm = centre;
    label.geometry.directions = *directions;
  }
  return label;
}

}  // namespace mrirecon
