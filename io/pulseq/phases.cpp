#include "io/pulseq/phases.hpp"

#include <algorithm>

namespace mrirecon::pulseq {

SamplePhases::SamplePhases(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts,
                           Warnings& warnings) {
  if (!std::ranges::all_of(playback.sequence.adcs, [&](const Adc& adc) { return is_constant(adc); }))
    fit_along_readouts(playback, sampling, readouts, warnings);
  for (const int axis : {1, 2}) {
    if (sampling.is_cartesian && sampling.lattices[axis]) fit_across_lines(playback, sampling, readouts, axis);
  }
}

double SamplePhases::at(const Playback& playback, const Window& window, Index sample) const {
  const Adc& adc = playback.adc_of(window);
  const double within = two_pi * adc.frequency_hz * (static_cast<double>(sample) + 0.5) * adc.dwell +
                        (adc.modulation ? (*adc.modulation)[sample] : 0);
  return window.phase - adc.phase - (follows_adc_ ? within : 0);
}

void SamplePhases::fit_along_readouts(const Playback& playback, const Sampling& sampling,
                                      std::span<const Readout> readouts, Warnings& warnings) {
  // These are the normal equations for the turns from sample to sample, as the step in k times the shift.
  Triple<Vector> gram{};
  Vector right{};
  double total = 0;
  for (std::size_t r = 0; r < readouts.size(); r += 1 + readouts.size() / 997) {
    const Readout& readout = readouts[r];
    const Window& window = playback.windows[readout.window];
    for (Index i = readout.first; readout.is_in_image() && i + 1 < readout.first + readout.count;
         i += 1 + readout.count / 13) {
      std::array<Vector, 2> k{};
      playback.trace(window, i, k);
      const Vector stride = step(k[1], -1, k[0]);
      const double turns = std::remainder((at(playback, window, i + 1) - at(playback, window, i)) / two_pi, 1.0);
      for (int axis = 0; axis < 3; ++axis) gram[axis] = step(gram[axis], stride[axis], stride);
      right = step(right, turns, stride);
      total += turns * turns;
    }
  }
  const double loading = 1e-6 * (gram.x.x + gram.y.y + gram.z.z);
  for (int axis = 0; axis < 3; ++axis) gram[axis][axis] += loading;
  const Vector cofactors{dot(right, cross(gram.y, gram.z)), dot(right, cross(gram.z, gram.x)),
                         dot(right, cross(gram.x, gram.y))};
  shift_m = step({}, 1 / dot(gram.x, cross(gram.y, gram.z)), cofactors);
  if (sampling.matrix.z == 1) shift_m[sampling.axes.z] = 0;
  if (dot(shift_m, right) >= 0.99 * total && distance(shift_m, {}) < 1) return;
  shift_m = {};
  follows_adc_ = false;
  warnings["adc frequency"] =
      "the ADC's frequency offset is no shift of the field of view, and is taken for that of the spins";
}

void SamplePhases::fit_across_lines(const Playback& playback, const Sampling& sampling,
                                    std::span<const Readout> readouts, int axis) {
  // By step through the centre of the first image: the phase that the shift so far leaves, and that of the pulses.
  std::map<Index, std::pair<double, double>> lines;
  const Index middle = sampling.lattices[3 - axis].value_or(Lattice{}).size / 2;
  for (const Readout& readout : readouts) {
    const Counters& c = readout.counters;
    if (!readout.is_in_image() || c.slice + c.contrast + c.repetition + c.set + c.phase > 0 ||
        (axis == 1 ? c.partition : c.line) != middle)
      continue;
    const Window& window = playback.windows[readout.window];
    std::array<Vector, 1> k{};
    playback.trace(window, readout.first, k);
    lines.try_emplace(axis == 1 ? c.line : c.partition,
                      at(playback, window, readout.first) - two_pi * dot(k[0], shift_m), window.phase);
  }
  std::complex<double> left = 0;
  std::complex<double> of_pulses = 0;
  double pairs = 0;
  for (const auto& line : lines) {
    const auto next = lines.find(line.first + 1);
    if (next == lines.end()) continue;
    left += std::polar(1.0, next->second.first - line.second.first);
    of_pulses += std::polar(1.0, next->second.second - line.second.second);
    ++pairs;
  }
  // A ramp that the pulses made is a phase cycle which the ADC failed to follow.
  if (pairs < 3 || std::abs(left) < 0.9999 * pairs || std::abs(left - of_pulses) < 1e-3 * pairs ||
      std::abs(std::arg(left)) < 1e-3)
    return;
  shift_m[sampling.axes[axis]] +=
      sampling.sign * std::arg(left) / two_pi * sampling.fov_m[axis] / sampling.lattices[axis].value_or(Lattice{}).step;
}

}  // namespace mrirecon::pulseq
