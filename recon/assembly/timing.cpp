#include "recon/assembly/timing.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/assembly/epi_readout.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

double echo_spacing_seconds(const ScanHeader& header, const AcquisitionHeader& readout) {
  const double spacing = header.line_spacing_ms(readout.encoding_space) / 1e3;
  if (spacing < 0.9 * dwell_seconds(readout) * readout.samples) {
    throw Error(
        "the scan's echo spacing is missing or shorter than a readout, and field correction needs it; give "
        "--echo-spacing");
  }
  return spacing;
}

double stated_start(const AcquisitionHeader& readout) {
  if (!(std::abs(readout.start_us()) < 1e7)) throw Error("a readout states a time of over 10 s from its echo");
  return readout.start_us() / 1e6;
}

/// By kx in FFT order, from the line's own echo, or from its first sample where readouts state their times.
std::vector<double> times_within(ScanSource& source, const ScanLayout& layout, Index number, bool echo_train) {
  const AcquisitionHeader& readout = source.index[number];
  const Index width = layout.solved.x;
  const double dwell = dwell_seconds(readout);
  const double direction = readout.has_any(Flag::reversed) ? -1 : 1;
  ReadoutBuffer buffer;
  std::vector<double> rising = layout.has_stored_kx ? stored_epi_samples(layout, source.fetch(number, buffer)).k
                               : echo_train         ? epi_samples(source.header, layout, readout).k
                                                    : std::vector<double>();
  for (double& k : rising) k *= direction;
  const auto sample_at = [&](double k) {
    if (rising.size() < 2) return direction * k * static_cast<double>(layout.placement_of(readout).readout_size);
    const double along = std::clamp(direction * k, rising.front(), rising.back());
    const auto after = std::lower_bound(rising.begin() + 1, rising.end() - 1, along);
    return static_cast<double>(after - rising.begin()) - (*after - along) / std::max(*after - after[-1], 1e-12);
  };
  const Index echo = readout.echo_sample() + (direction < 0 ? layout.habits.reversal_offset : 0);
  const double origin =
      !layout.has_stated_times ? sample_at(0) : -static_cast<double>(rising.size() < 2 ? echo : readout.discard_pre);
  std::vector<double> times(width);
  for (Index x = 0; x < width; ++x)
    times[x] =
        dwell * (sample_at(static_cast<double>(signed_frequency(x, width)) / static_cast<double>(width)) - origin);
  return times;
}

std::vector<float> stated_line_times(ScanSource& source, const ScanLayout& layout, const PlacedLines& placed) {
  const Index width = layout.solved.x;
  std::vector<float> times(placed.lines.size() * width);
  for (const Index i : placed.readouts) {
    const double start = stated_start(source.index[i]);
    std::ranges::transform(times_within(source, layout, i, false),
                           times.begin() + placed.slot_of(source.index[i].counters) * width,
                           [&](double time) { return static_cast<float>(start + time); });
  }
  return times;
}

/// For each readout, how many lines after its shot's passing of ky = 0 it came.
std::vector<double> places_in_shots(const ScanSource& source, const PlacedLines& placed) {
  std::vector<double> places;
  for (const Readouts& shot : split_into_shots(source, placed.readouts)) {
    const auto ky = [&](Index r) { return placed.placement.ky(source.index[shot[r]].counters); };
    const Index count = std::ssize(shot);
    Index before = 0;
    while (before + 2 < count && std::abs(ky(before + 1)) < std::abs(ky(before)) && ky(before + 1) * ky(before) > 0)
      ++before;
    const double centre = count < 2
                              ? 0
                              : static_cast<double>(before) -
                                    static_cast<double>(ky(before)) / static_cast<double>(ky(before + 1) - ky(before));
    for (Index r = 0; r < count; ++r) places.push_back(static_cast<double>(r) - centre);
  }
  return places;
}

}  // namespace

double dwell_seconds(const AcquisitionHeader& readout) {
  if (!(readout.dwell_us > 0 && readout.dwell_us < 1e6)) {
    throw Error("the readouts give no dwell time (sample_time_us), and field correction needs it; give --dwell");
  }
  return readout.dwell_us / 1e6;
}

std::vector<float> line_times(ScanSource& source, const ScanLayout& layout, const PlacedLines& placed,
                              bool echo_train) {
  if (layout.has_stated_times) return stated_line_times(source, layout, placed);
  const Index width = layout.solved.x;
  const AcquisitionHeader& first = source.index[placed.readouts.front()];
  const double spacing = echo_train ? echo_spacing_seconds(source.header, first) : 0;
  const std::vector<double> places = places_in_shots(source, placed);
  std::vector<double> by_direction[2];
  std::vector<float> times(placed.lines.size() * width);
  std::vector<double> earlier(placed.lines.size(), NAN);
  for (std::size_t r = 0; r < places.size(); ++r) {
    const AcquisitionHeader& readout = source.index[placed.readouts[r]];
    std::vector<double>& within = by_direction[readout.has_any(Flag::reversed) ? 1 : 0];
    if (!echo_train && readout.has_any(Flag::reversed) != first.has_any(Flag::reversed)) {
      throw Error(
          "the lines of an image run both ways, as in EPI, and field correction needs their timing; give "
          "--echo-spacing");
    }
    if (echo_train && std::abs(std::exchange(earlier[placed.slot_of(readout.counters)], places[r]) - places[r]) > 1.5) {
      throw Error(
          "shots pass line {} at different times, so their average cannot be corrected for the field; --pipeline b0 "
          "solves opposite blips together, and --axis average=set keeps them apart",
          readout.counters.line);
    }
    if (within.empty()) within = times_within(source, layout, placed.readouts[r], echo_train);
    std::ranges::transform(within, times.begin() + placed.slot_of(readout.counters) * width,
                           [&](double time) { return static_cast<float>(time + spacing * places[r]); });
  }
  return times;
}

std::vector<double> start_times(const ScanHeader& header, const ScanLayout& layout,
                                std::span<const ReadoutPath> paths) {
  std::vector<double> starts(paths.size());
  if (layout.has_stated_times) {
    std::ranges::transform(paths, starts.begin(), [](const ReadoutPath& path) { return stated_start(*path.header); });
    return starts;
  }
  const auto is_line = [&](std::size_t r) { return std::abs(paths[r].last.y - paths[r].first.y) < 0.1; };
  const auto continues = [&](std::size_t first, std::size_t r) {
    const auto blip = [&](std::size_t to) { return paths[to].first.y - paths[to - 1].last.y; };
    if (is_line(r) && is_line(r - 1) && !(blip(r) * blip(first + 1) > 0.01)) return false;
    const bool is_ring = distance(paths[r].first, paths[r].last) < 1.5;
    return !is_ring && std::max(paths[r - 1].distance, paths[r].distance) > 0.75 &&
           distance(paths[r - 1].last, paths[r].first) < 8.5 && distance(paths[r].first, {}) > 3;
  };
  for (std::size_t first = 0, end = 1; first < paths.size(); first = end++) {
    std::size_t centre = first;
    for (; end < paths.size() && continues(first, end); ++end) {
      const ReadoutPath& before = paths[end - 1];
      starts[end] =
          starts[end - 1] + (is_line(end) && is_line(end - 1) ? echo_spacing_seconds(header, *before.header)
                                                              : dwell_seconds(*before.header) * before.header->samples);
      if (paths[end].distance < paths[centre].distance - near_enough) centre = end;
    }
    const double origin =
        starts[centre] + dwell_seconds(*paths[centre].header) * static_cast<double>(paths[centre].nearest);
    for (std::size_t r = first; r < end; ++r) starts[r] -= origin;
  }
  return starts;
}

}  // namespace mrirecon
