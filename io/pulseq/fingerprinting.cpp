#include "io/pulseq/fingerprinting.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace mrirecon::pulseq {
namespace {

bool goes_up_and_down(std::span<const double> degrees) {
  Index turns = 0;
  double last_step = 0;
  for (std::size_t i = 1; i < degrees.size(); ++i) {
    const double step = degrees[i] - degrees[i - 1];
    if (std::abs(step) > 1e-3) turns += std::exchange(last_step, step) * step < 0 ? 1 : 0;
  }
  return turns >= 2 && std::set(degrees.begin(), degrees.end()).size() > 8;
}

}  // namespace

Schedule number_fingerprints(const Playback& playback, std::vector<Readout>& readouts) {
  const std::vector<Excitation>& pulses = playback.excitations;
  std::vector<std::size_t> places(pulses.size());
  std::map<std::array<double, 3>, std::size_t> latest;
  Schedule schedule;
  bool repeats = true;
  for (std::size_t i = 0; i < pulses.size(); ++i) {
    const Excitation& pulse = pulses[i];
    const auto [found, is_first] = latest.try_emplace({pulse.offset_m.x, pulse.offset_m.y, pulse.offset_m.z}, i);
    const std::size_t before = std::exchange(found->second, i);
    const double since_s = pulse.time - pulses[before].time;
    places[i] = is_first || (pulse.inversion_time > 0 && pulse.inversion_time < since_s) ? 0 : places[before] + 1;
    const double degrees = playback.pulse_of(pulse).flip_degrees;
    if (places[i] == schedule.flip_degrees.size()) {
      schedule.flip_degrees.push_back(degrees);
      if (places[i] > 0) schedule.repetition_times_ms.push_back(std::round(since_s * 1e7) / 1e4);
    }
    repeats = repeats && std::abs(schedule.flip_degrees[places[i]] - degrees) < 0.01 &&
              (places[i] == 0 || std::abs(schedule.repetition_times_ms[places[i] - 1] - 1000 * since_s) < 0.01);
  }
  const auto is_later_echo = [](const Readout& readout) { return readout.counters.contrast > 0; };
  if (!goes_up_and_down(schedule.flip_degrees) || !repeats ||
      (!playback.uses(Label::echo) && std::ranges::any_of(readouts, is_later_echo)))
    return {};
  schedule.repetition_times_ms.push_back(schedule.repetition_times_ms.back());
  for (Readout& readout : readouts) {
    if (!readout.is_in_image()) continue;
    readout.counters.contrast = as_counter(static_cast<Index>(places[playback.windows[readout.window].excitation]));
    readout.counters.repetition = 0;
  }
  return schedule;
}

}  // namespace mrirecon::pulseq
