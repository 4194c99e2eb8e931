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

std::optional<DiffusionWeighting> weighting_of(const ScanHeader& header, const FrameKey& frame) {
  const std::string& counter = header.diffusion_counter;
  const std::size_t number = counter == "contrast"     ? frame.contrast
                             : counter == "phase"      ? frame.phase
                             : counter == "repetition" ? frame.repetition
                             : counter == "set"        ? frame.set
                                                       : SIZE_MAX;
  if (number >= header.diffusion.size()) return std::nullopt;
  const DiffusionWeighting& entry = header.diffusion[number];
  if (entry.b_value == 0) return DiffusionWeighting{};
  const bool is_whole = entry.b_value > 0 && std::isfinite(dot(entry.direction, entry.direction));
  return is_whole ? std::optional(entry) : std::nullopt;
}

ImageLabel label_of(const ScanSource& source, const Slice& slice, const Series& series, const FrameKey& frame) {
  const auto found = slice.images.find(slice.images.contains(frame) ? frame : frame.but_contrast());
  const Readouts& readouts = (found != slice.images.end() ? found : slice.images.begin())->second;
  ImageLabel label{slice.geometry, source.index[readouts.front()]};
  if (const ScanHeader& header = source.header; !series.fits_contrasts) {
    label.echo_time_ms = time_of(header.echo_times_ms, header.echoes_follow, frame);
    label.inversion_time_ms = time_of(header.inversion_times_ms, header.inversions_follow, frame);
    label.diffusion = weighting_of(header, frame);
  }
  Counters& counters = label.readout.counters;
  counters.contrast = frame.contrast;
  counters.phase = frame.phase;
  counters.repetition = frame.repetition;
  counters.set = frame.set;
  if (slice.phase_ticks > 0)
    label.readout.physiology_stamps[0] = static_cast<std::uint32_t>(std::llround(slice.phase_ticks * frame.phase));
  counters.slice = slice.counter;
  const double offset_mm = slice.group ? slice.group->offset_mm : 0;
  const Vector centre = step(to_vector(label.readout.position_mm), offset_mm, slice.geometry.directions.z);
  for (int axis = 0; axis < 3; ++axis) label.readout.position_mm[axis] = static_cast<float>(centre[axis]);
  const auto directions = directions_of(label.readout);
  if (slice.moves && directions && std::isfinite(dot(centre, centre))) {
    label.geometry.centre_mm = centre;
    label.geometry.directions = *directions;
  }
  return label;
}

}  // namespace mrirecon
