#pragma once

#include <map>

#include "recon/scan/acquisition.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon {

enum class TrajectoryKind { cartesian, radial, spiral, epi };

inline Names<TrajectoryKind> names(TrajectoryKind /*type*/) {
  using enum TrajectoryKind;
  return {{"cartesian", cartesian}, {"radial", radial}, {"spiral", spiral}, {"epi", epi}};
}

/// What changes from readout to readout of a scan whose contrasts have spokes or interleaves of their own.
enum class SeriesKind { none, echoes, look_locker, fingerprinting };

inline Names<SeriesKind> names(SeriesKind /*type*/) {
  using enum SeriesKind;
  return {{"none", none}, {"t2", echoes}, {"look-locker", look_locker}, {"mrf", fingerprinting}};
}

/// A scan to simulate. In 3D, radial spokes fill a ball unless the object breathes, and are then stacked, as spirals
/// are.
struct Protocol {
  TrajectoryKind trajectory = TrajectoryKind::cartesian;
  Shape matrix{192, 192, 1};
  Index coils = 8;
  /// Along y, and for a Cartesian volume along z too.
  Index acceleration = 2;
  Index calibration_lines = 24;
  /// Spokes or interleaves in an image or partition, and their samples. 0 follows from the matrix and acceleration.
  Index readouts = 0;
  Index samples = 0;
  Index slices = 1;
  Index repetitions = 1;
  /// Of a voxel of value 1 in a fully sampled Cartesian scan. 0 adds no noise.
  double snr = 100;
  bool noise_scan = true;
  unsigned seed = 1;
  double fov_mm = 240;
  float dwell_us = 5;
  /// The field map reaches this far either way.
  float off_resonance_hz = 0;
  /// A contrast for each, whose phase the field has moved. Without them there is one, with the phantom's own phase.
  std::vector<double> echo_times_ms = {};
  bool decays = false;
  /// A contrast for each of these instead, after a perfect inversion.
  std::vector<double> inversion_times_ms = {};
  Triple<float> position_mm{};
  Triple<Triple<float>> directions{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  /// The slices that are excited at once, and the share of the field of view by which neighbours are shifted.
  Index multiband = 1;
  Index caipi_shift = 3;
  /// The ghosts of the outermost slices differ from the middle's by this phase, and by as much again across the image.
  double slice_ghost_degrees = 0;
  /// This slice has a patch that is 5% brighter, but not in its calibration.
  std::optional<Index> activated_slice = {};
  /// A contrast for each of this many diffusion directions, after one with b = 0. Their shots have phases of their own.
  Index diffusion_directions = 0;
  double b_value = 1000;
  /// The interleaved shots of EPI, and whether a second average takes their lines in the opposite order.
  Index shots = 1;
  bool opposite_blips = false;
  /// The share of the lines that is acquired. The first are left out.
  double partial_fourier = 1;
  /// Such a series takes the repetitions as its contrasts. This many curves are written as its basis.
  SeriesKind series = SeriesKind::none;
  Index coefficients = 4;
  /// How far the breathing moves the object along y, and the time from readout to readout then.
  double breathing_mm = 0;
  double breathing_tr_ms = 20;
  /// Whether the tissues have texture, and are not flat.
  bool texture = false;

  /// Turns axial slices by this angle about the patient's x axis, and then about z.
  void tilt(double degrees) {
    const Complex turn = phasor(degrees / 360);
    const float cosine = turn.re;
    const float sine = turn.im;
    directions = {{cosine, sine, 0}, {-sine * cosine, cosine * cosine, sine}, {sine * sine, -cosine * sine, cosine}};
  }

  [[nodiscard]] Index contrasts() const {
    return std::max({std::ssize(echo_times_ms), std::ssize(inversion_times_ms), diffusion_directions + 1});
  }
  [[nodiscard]] Index lowest_ky() const {
    return std::llround((1 - partial_fourier) * static_cast<double>(matrix.y)) - matrix.y / 2;
  }
  [[nodiscard]] bool is_ball() const {
    return trajectory == TrajectoryKind::radial && matrix.z > 1 && breathing_mm == 0;
  }
  [[nodiscard]] bool has_lines() const {
    return trajectory == TrajectoryKind::cartesian || trajectory == TrajectoryKind::epi;
  }
};

/// The readout gradient of simulated EPI, for samples `dwell_us` apart: each ramp takes an eighth of the line.
inline Trapezoid epi_gradient(const Protocol& protocol) {
  const double eighth = std::ceil(static_cast<double>(protocol.matrix.x) * protocol.dwell_us / 4);
  return {eighth, 6 * eighth, eighth};
}

/// The problems that the benchmarks use, by name.
inline std::map<std::string, Protocol> workloads() {
  using enum TrajectoryKind;
  return {
      {"radial2d", {.trajectory = radial, .matrix = {256, 256, 1}, .coils = 32, .readouts = 128}},
      {"radial3d", {.trajectory = radial, .matrix = {256, 256, 256}, .coils = 16, .readouts = 16384}},
      {"spiral-b0",
       {.trajectory = spiral,
        .matrix = {256, 256, 1},
        .coils = 32,
        .acceleration = 1,
        .readouts = 4,
        .samples = 16384,
        .dwell_us = 30000.0F / 16384,
        .off_resonance_hz = 150}},
      {"cartesian3d", {.matrix = {256, 256, 128}, .coils = 32}},
      {"knee", {.matrix = {320, 320, 1}, .coils = 16, .acceleration = 4, .slices = 36}},
      {"fmri", {.trajectory = epi, .matrix = {96, 96, 1}, .coils = 32, .slices = 40, .repetitions = 30}},
      {"multiband",
       {.trajectory = epi,
        .matrix = {104, 104, 1},
        .coils = 32,
        .acceleration = 1,
        .slices = 72,
        .repetitions = 100,
        .multiband = 8}},
      {"dynamic", {.trajectory = radial, .matrix = {256, 256, 1}, .coils = 16, .readouts = 21, .repetitions = 100}},
      {"spirals3d", {.trajectory = spiral, .matrix = {192, 192, 48}, .coils = 16, .off_resonance_hz = 100}},
      {"subspace2d",
       {.trajectory = radial,
        .matrix = {256, 256, 1},
        .coils = 16,
        .readouts = 1,
        .repetitions = 1000,
        .snr = 1000,
        .series = SeriesKind::fingerprinting}},
      {"subspace3d",
       {.trajectory = radial,
        .matrix = {220, 220, 220},
        .coils = 10,
        .readouts = 48,
        .repetitions = 500,
        .snr = 500,
        .series = SeriesKind::fingerprinting,
        .coefficients = 5}},
      {"exact3d", {.trajectory = radial, .matrix = {128, 128, 128}, .coils = 1, .readouts = 1232, .samples = 231}},
      {"realtime", {.trajectory = radial, .matrix = {192, 192, 1}, .coils = 16, .readouts = 21, .repetitions = 1000}}};
}

}  // namespace mrirecon
