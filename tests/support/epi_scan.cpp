#include "support/epi_scan.hpp"

#include <algorithm>

namespace mrirecon::test {
namespace {

constexpr int samples = 96;
constexpr double dwell_us = 5;
constexpr Trapezoid gradient{120, 280, 120};

/// From the middle of the gradient to a time after that.
double area(double time_us) {
  double sum = 0;
  for (int i = 0; i < 1000; ++i)
    sum += std::clamp((260 - std::abs(time_us) * (i + 0.5) / 1000) / 120, 0.0, 1.0) * time_us / 1000;
  return sum;
}

}  // namespace

Simulation simulate_epi(const EpiProtocol& protocol) {
  Simulation simulation = simulate(
      {.matrix = {40, 36, 1}, .coils = 6, .acceleration = 1, .snr = 0, .position_mm = {protocol.position_mm, 0, 0}});
  const AcquisitionHeader usual = simulation.scan->index.front();
  const ScanHeader header = simulation.scan->header;
  simulation.scan = std::make_unique<MemorySource>();
  MemorySource& scan = *simulation.scan;
  scan.header = header;
  scan.header.vendor = protocol.siemens ? "siemens" : "";
  EncodingSpace& space = scan.header.encodings[0];
  space.trajectory = "epi";
  space.calibration_mode = "separate";
  if (protocol.ramps) space.trapezoid = gradient;

  const auto add = [&](Index line, std::uint64_t flags, bool reversed, double delay_us) {
    AcquisitionHeader readout = usual;
    readout.flags = flags | (reversed ? bit(Flag::reversed) : 0);
    readout.counters.line = line;
    readout.samples = protocol.ramps ? samples : 80;
    readout.centre_sample = readout.samples / 2;
    const double sign = reversed ? -1 : 1;
    const double scale = sign * 0.5 / area(samples * dwell_us / 2);
    std::vector<KPoint> points;
    std::vector<Complex> phases;
    for (int i = 0; i < readout.samples; ++i) {
      const double time_us = (i + 0.5 - samples / 2.0) * dwell_us;
      const double k =
          protocol.ramps ? scale * area(time_us) : (sign * (i - 40) - (reversed && protocol.siemens ? 1 : 0)) / 80;
      points.push_back({static_cast<float>(k - sign * delay_us / 400), static_cast<float>(line - 18) / 36, 0});
      const double uncentred =
          protocol.siemens && protocol.ramps ? (k - scale * time_us) * protocol.position_mm / 6 : 0;
      phases.push_back(phasor((reversed ? protocol.eddy_phase : 0) - uncentred));
    }
    std::vector<Complex> values = sample(simulation, points);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = values[i] * phases[i % phases.size()];
      if (protocol.siemens) values[i] = conj(values[i]);
    }
    scan.append(readout, {}, values);
  };
  const auto add_shot = [&](Index first, Index end, Index step, std::uint64_t flags, double delay_us) {
    for (int n = 0; protocol.navigators && n < 3; ++n)
      add(18, flags | bit(Flag::phase_correction) | bit(Flag::navigator), n != 1, delay_us);
    for (Index line = first; line < end; line += step) add(line, flags, (line - first) / step % 2 == 1, delay_us);
  };
  if (protocol.acceleration > 1) add_shot(6, 30, 1, bit(Flag::calibration_only), -protocol.delay_us);
  for (Index shot = 0; shot < protocol.shots; ++shot) {
    add_shot(shot * protocol.acceleration, 36, protocol.shots * protocol.acceleration, 0,
             protocol.delay_us * static_cast<double>(shot + 1));
  }
  return simulation;
}

}  // namespace mrirecon::test
