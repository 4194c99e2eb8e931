#include "data/changing_object.hpp"

#include <algorithm>
#include <complex>

#include "data/phantom.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {
namespace {

struct Tissue {
  /// In the phantom.
  float brightness;
  float t1_ms;
  float t2_ms;
};

constexpr Tissue tissues[] = {{0.15F, 400, 40},  {0.22F, 2600, 300}, {0.45F, 1700, 150},
                              {0.55F, 1300, 95}, {0.72F, 820, 62},   {0.95F, 380, 75}};
/// A voxel has true times only if one tissue fills this much of it.
constexpr float pure_share = 0.99F;
constexpr double echo_spacing_ms = 8;
constexpr double look_locker_tr_ms = 6;
constexpr double look_locker_degrees = 6;
constexpr double fisp_echo_ms = 2;
constexpr double fisp_inversion_ms = 20;
constexpr Index breath_positions = 16;

const Tissue& tissue_of(float brightness) {
  const auto away = [&](const Tissue& each) { return std::abs(each.brightness - brightness); };
  return *std::ranges::min_element(tissues, {}, away);
}

void describe_series(const Protocol& protocol, ScanHeader& header) {
  for (Index t = 0; t < protocol.repetitions; ++t) {
    const auto number = static_cast<double>(t);
    if (protocol.series == SeriesKind::echoes) header.echo_times_ms.push_back(echo_spacing_ms * (number + 1));
    if (protocol.series == SeriesKind::look_locker)
      header.inversion_times_ms.push_back(look_locker_tr_ms * (number + 1));
    if (protocol.series != SeriesKind::fingerprinting) continue;
    const double along = number / static_cast<double>(protocol.repetitions);
    header.schedule.flip_degrees.push_back(
        std::round(50 + (300 + 350 * along) * std::abs(std::sin(1.5 * two_pi * along))) / 10);
    header.schedule.repetition_times_ms.push_back(12 + std::round(10 * std::sin(0.1 * number)) / 10);
  }
  if (protocol.series != SeriesKind::fingerprinting) return;
  header.echo_times_ms = {fisp_echo_ms};
  header.inversion_times_ms = {fisp_inversion_ms};
}

std::vector<double> curve_of(const Protocol& protocol, const ScanHeader& header, const Tissue& tissue) {
  if (protocol.series == SeriesKind::fingerprinting)
    return fisp_by_isochromats(header.schedule, fisp_echo_ms, fisp_inversion_ms, tissue.t1_ms, tissue.t2_ms);
  std::vector<double> curve;
  for (const double time_ms : header.echo_times_ms) curve.push_back(std::exp(-time_ms / tissue.t2_ms));
  const double rate = 1 / tissue.t1_ms - std::log(std::cos(two_pi * look_locker_degrees / 360)) / look_locker_tr_ms;
  const double steady = 1 / (rate * tissue.t1_ms);
  for (const double time_ms : header.inversion_times_ms)
    curve.push_back(steady - (1 + steady) * std::exp(-rate * time_ms));
  return curve;
}

}  // namespace

std::vector<double> fisp_by_isochromats(const Schedule& schedule, double echo_ms, double inversion_ms, double t1_ms,
                                        double t2_ms) {
  constexpr int spins = 400;
  std::vector<double> signal(schedule.flip_degrees.size());
  for (int spin = 0; spin < spins; ++spin) {
    const std::complex<double> dephasing = std::polar(1.0, two_pi * spin / spins);
    std::complex<double> across = 0;
    double along = 1 - 2 * std::exp(-inversion_ms / t1_ms);
    for (std::size_t t = 0; t < signal.size(); ++t) {
      const std::complex<double> tipped =
          std::complex(along, across.real()) * std::polar(1.0, two_pi * schedule.flip_degrees[t] / 360);
      across.real(tipped.imag());
      signal[t] += across.real() * std::exp(-echo_ms / t2_ms) / spins;
      across *= dephasing * std::exp(-schedule.repetition_times_ms[t] / t2_ms);
      along = 1 + (tipped.real() - 1) * std::exp(-schedule.repetition_times_ms[t] / t1_ms);
    }
  }
  return signal;
}

ChangingObject make_series(const Protocol& protocol, Simulation& simulation) {
  MemorySource& scan = *simulation.scan;
  describe_series(protocol, scan.header);
  scan.header.encodings[0].limits.contrast = protocol.repetitions - 1;
  for (AcquisitionHeader& readout : scan.index) {
    readout.counters.contrast = std::exchange(readout.counters.repetition, 0);
    if (readout.counters.contrast + 1 < protocol.repetitions) readout.flags &= ~bit(Flag::last_in_slice);
  }
  Curves curves{protocol.repetitions, {}};
  for (const Tissue& tissue : tissues) {
    for (const double value : curve_of(protocol, scan.header, tissue))
      curves.values.push_back({static_cast<float>(value), 0});
  }
  simulation.basis = principal_curves(curves, {protocol.coefficients, protocol.coefficients, 0});
  const Shape& shape = simulation.truth.shape;
  if (protocol.series != SeriesKind::echoes) simulation.t1_ms.resize(voxels(shape));
  if (protocol.series != SeriesKind::look_locker) simulation.t2_ms.resize(voxels(shape));
  for (const Tissue& tissue : tissues) {
    const Volumes shares =
        make_phantom(shape, [&](float brightness) { return &tissue_of(brightness) == &tissue ? 1.0F : 0.0F; });
    for (Index i = 0; i < voxels(shape); ++i) {
      if (power(shares.values[i]) < pure_share * pure_share) continue;
      if (!simulation.t1_ms.empty()) simulation.t1_ms[i] = tissue.t1_ms;
      if (!simulation.t2_ms.empty()) simulation.t2_ms[i] = tissue.t2_ms;
    }
  }
  const auto image = [&truth = simulation.truth, whole = make_phantom(shape)](Index component) {
    const Volumes own = make_phantom(
        truth.shape, [&](float brightness) { return &tissue_of(brightness) == &tissues[component] ? brightness : 0; });
    std::vector<Complex> part(truth.values.size());
#pragma omp parallel for
    for (std::size_t i = 0; i < part.size(); ++i)
      part[i] =
          truth.values[i] * (power(whole.values[i]) > 0 ? std::sqrt(power(own.values[i]) / power(whole.values[i])) : 0);
    return part;
  };
  return {std::ssize(tissues), image, [curves](Index component, const AcquisitionHeader& readout) {
            return curves.values[component * curves.frames + readout.counters.contrast].re;
          }};
}

ChangingObject make_breathing(const Protocol& protocol, Simulation& simulation) {
  MemorySource& scan = *simulation.scan;
  scan.header.details["TR"] = fmt::format("{}", protocol.breathing_tr_ms);
  // Breaths take about 4 s, and rest longest at end-expiration.
  const auto depth_at = [](const AcquisitionHeader& readout) {
    const double time_s = readout.time_stamp / 400.0;
    return std::pow(std::sin(two_pi / 2 * (time_s / 4 + 0.1 * std::sin(time_s / 3))), 4);
  };
  Index count = 0;
  for (AcquisitionHeader& readout : scan.index) {
    if (is_imaging(readout))
      readout.time_stamp = std::llround(static_cast<double>(count++) * protocol.breathing_tr_ms / 2.5);
    simulation.breathing.push_back(static_cast<float>(depth_at(readout)));
  }
  const auto image = [&simulation, reach = protocol.breathing_mm / simulation.geometry.voxel_mm.y](Index position) {
    const Volumes& truth = simulation.truth;
    const double shift = reach * static_cast<double>(position) / (breath_positions - 1);
    const auto whole = static_cast<Index>(shift);
    const auto part = static_cast<float>(shift - static_cast<double>(whole));
    const auto at = [&](Index i, Index rows) {
      return position_in(truth.shape, i).y >= rows ? truth.values[i - rows * truth.shape.x] : Complex{0, 0};
    };
    std::vector<Complex> moved(truth.values.size());
    for (Index i = 0; i < std::ssize(moved); ++i) moved[i] = at(i, whole) * (1 - part) + at(i, whole + 1) * part;
    return moved;
  };
  return {breath_positions, image, [depth_at](Index position, const AcquisitionHeader& readout) {
            return static_cast<float>(std::max(
                1 - std::abs(depth_at(readout) * (breath_positions - 1) - static_cast<double>(position)), 0.0));
          }};
}

}  // namespace mrirecon
