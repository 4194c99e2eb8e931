#include "io/pulseq/times.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrirecon::pulseq {
namespace {

/// Slice, set, phase, whether it is a separate reference, repetition and contrast.
using Image = std::array<std::uint16_t, 6>;

Image image_of(const Readout& readout, bool embeds_reference) {
  const Counters& c = readout.counters;
  const bool is_apart = readout.has(Flag::calibration_only) && !embeds_reference;
  return {c.slice, c.set, c.phase, static_cast<std::uint16_t>(is_apart), c.repetition, c.contrast};
}

/// The moment at which an image passes the centre of k-space.
struct Echo {
  double distance = INFINITY;
  double echo_time = 0;
  double inversion_time = 0;
  double dephasing_time = 0;
  double flip_degrees = 0;
};

double time_in_block(const Playback& playback, const Readout& readout) {
  return playback.adc_of(playback.windows[readout.window])
      .time_of(static_cast<double>(readout.first) + readout.nearest);
}

struct Echoes {
  Echoes(const Playback& playback, std::span<const Readout> readouts)
      : embeds_reference(std::ranges::any_of(
            readouts, [](const Readout& each) { return each.has(Flag::calibration_and_imaging); })) {
    for (const Readout& readout : readouts) {
      if (!readout.is_in_image()) continue;
      Echo& echo = by_image[image_of(readout, embeds_reference)];
      if (readout.distance > echo.distance - 2 * same_place) continue;
      const Window& window = playback.windows[readout.window];
      const Excitation& excitation = playback.excitations[window.excitation];
      const double time = time_in_block(playback, readout);
      echo = {readout.distance, window.time + time - excitation.time, excitation.inversion_time,
              window.dephasing_time + time, playback.pulse_of(excitation).flip_degrees};
    }
  }

  bool embeds_reference;
  std::map<Image, Echo> by_image;
};

bool are_alike(double a, double b) { return std::abs(a - b) < 5e-6 + 1e-4 * std::abs(a); }

double rounded_ms(double seconds) { return std::round(seconds * 1e7) / 1e4; }

/// One time for each value of a counter, or none if images with the same value differ in it.
std::vector<double> times_along(const Echoes& echoes, std::size_t counter, double Echo::*time) {
  std::vector<double> times;
  for (const auto& image : echoes.by_image) {
    if (image.first[3] != 0) continue;
    const std::size_t entry = image.first[counter];
    times.resize(std::max(times.size(), entry + 1), NAN);
    if (std::isnan(times[entry])) times[entry] = image.second.*time;
    if (!are_alike(times[entry], image.second.*time)) return {};
  }
  std::ranges::transform(times, times.begin(), rounded_ms);
  return times;
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

void split_contrasts(const Playback& playback, std::vector<Readout>& readouts) {
  if (playback.uses(Label::repetition)) return;
  const Echoes echoes(playback, readouts);
  struct Variant {
    Echo echo;
    Index repetitions = 0;
  };
  // By an image's counters up to the repetition: which variant it is, and which repetition of that.
  std::map<Image, std::pair<Index, Index>> renumbered;
  std::map<Image, std::vector<Variant>> variants;
  Index contrasts = 1;
  for (const auto& entry : echoes.by_image) {
    Image image = entry.first;
    contrasts = std::max<Index>(contrasts, std::exchange(image[5], 0) + 1);
    if (renumbered.contains(image)) continue;
    std::vector<Variant>& known = variants[{image[0], image[1], image[2], image[3]}];
    auto found = std::ranges::find_if(known, [&](const Variant& each) {
      return are_alike(each.echo.echo_time, entry.second.echo_time) &&
             are_alike(each.echo.inversion_time, entry.second.inversion_time) &&
             are_alike(each.echo.flip_degrees, entry.second.flip_degrees);
    });
    if (found == known.end()) found = known.insert(known.end(), {entry.second});
    renumbered[image] = {found - known.begin(), found->repetitions++};
  }
  for (Readout& readout : readouts) {
    if (!readout.is_in_image()) continue;
    Image image = image_of(readout, echoes.embeds_reference);
    image[5] = 0;
    readout.counters.contrast = as_counter(readout.counters.contrast + contrasts * renumbered[image].first);
    readout.counters.repetition = as_counter(renumbered[image].second);
  }
}

std::vector<double> describe_times(const Playback& playback, std::span<const Readout> readouts, ScanHeader& header,
                                   Warnings& warnings) {
  Echoes echoes(playback, readouts);
  header.echo_times_ms = times_along(echoes, 5, &Echo::echo_time);
  if (header.echo_times_ms.empty())
    warnings["echo times"] =
        "images of one contrast differ in their echo time, so none is stated; label the echoes with ECO";
  header.inversion_times_ms = times_along(echoes, 5, &Echo::inversion_time);
  if (header.inversion_times_ms.empty()) header.inversion_times_ms = times_along(echoes, 1, &Echo::inversion_time);
  if (header.inversion_times_ms.empty())
    warnings["inversion times"] =
        "images of one contrast, such as its slices, differ in their inversion time, so none is stated";
  const double degrees = echoes.by_image.begin()->second.flip_degrees;
  header.details.erase("flipAngle_deg");
  if (std::ranges::all_of(echoes.by_image, [&](const auto& image) {
        return image.first[3] != 0 || are_alike(image.second.flip_degrees, degrees);
      }))
    header.details["flipAngle_deg"] = fmt::format("{:.4g}", degrees);
  if (std::ranges::none_of(header.inversion_times_ms, [](double time) { return time > 0; }))
    header.inversion_times_ms.clear();
  if (playback.has_soft_delays)
    warnings["soft delays"] =
        "the sequence has soft delays, so its times hold only if they were not changed on the scanner";

  std::vector<double> origins(readouts.size());
  std::vector<double> repetition_times;
  std::vector<double> spacings;
  std::map<std::uint16_t, const Readout*> latest;
  for (std::size_t i = 0; i < readouts.size(); ++i) {
    const Readout& readout = readouts[i];
    if (!readout.is_in_image()) continue;
    const Image image = image_of(readout, echoes.embeds_reference);
    origins[i] = echoes.by_image[image].dephasing_time;
    if (readout.has(Flag::calibration_only)) continue;
    const Window& window = playback.windows[readout.window];
    const Excitation& excitation = playback.excitations[window.excitation];
    const Readout* before = std::exchange(latest[readout.counters.slice], &readout);
    if (before == nullptr) continue;
    const Window& earlier = playback.windows[before->window];
    if (earlier.excitation != window.excitation) {
      repetition_times.push_back(excitation.time - playback.excitations[earlier.excitation].time);
    } else if (earlier.refocusings == window.refocusings && image_of(*before, echoes.embeds_reference) == image) {
      spacings.push_back(window.time + time_in_block(playback, readout) - earlier.time -
                         time_in_block(playback, *before));
    }
  }
  if (!repetition_times.empty())
    header.details["TR"] = fmt::format("{}", rounded_ms(median_of(std::move(repetition_times))));
  if (!spacings.empty()) header.echo_spacing_ms = rounded_ms(median_of(std::move(spacings)));
  return origins;
}

}  // namespace mrirecon::pulseq
