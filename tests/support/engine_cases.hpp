#pragma once

#include "data/phantom.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {

/// A scan and a way to reconstruct it.
struct EngineCase {
  const char* name;
  Protocol protocol;
  Options options;
  bool with_maps = false;
  bool with_prior = false;
  std::function<void(MemorySource&)> change = {};

  [[nodiscard]] Simulation scan() const {
    Simulation simulation = simulate(protocol);
    if (change) change(*simulation.scan);
    return simulation;
  }

  /// A scan with off-resonance comes with its field map.
  [[nodiscard]] SideInputs inputs(const Simulation& simulation) const {
    SideInputs given{with_maps ? &simulation.coil_maps : nullptr};
    if (options.pipeline == "subspace") given.basis = std::make_shared<Curves>(simulation.basis);
    if (with_prior)
      given.anatomy = [](const Geometry& grid, const Shape& /*core*/, Journal& /*journal*/) {
        return make_anatomy(grid.matrix);
      };
    if (protocol.off_resonance_hz > 0 && options.pipeline != "fieldmap") {
      given.field_map = [map = simulation.off_resonance_hz, first = simulation.geometry.position_of({0, 0, 0})](
                            const Geometry& grid, const Shape& /*core*/, Journal& /*journal*/) {
        const Index slice = std::llround(distance(grid.position_of({0, 0, 0}), first) / grid.voxel_mm.z);
        const auto own = map.begin() + (std::ssize(map) > voxels(grid.matrix) ? slice * voxels(grid.matrix) : 0);
        return std::vector(own, own + voxels(grid.matrix));
      };
    }
    return given;
  }
};

/// Makes each `shots` repetitions of a single-shot EPI scan of `height` lines into the interleaved shots of one. Each
/// shot is followed by its 12 central lines as a navigator.
inline void interleave_with_navigators(MemorySource& scan, Index shots, Index height) {
  const std::size_t count = scan.index.size();
  std::vector<std::size_t> train;
  const auto add = [&](std::size_t i, std::uint64_t flags) {
    AcquisitionHeader readout = scan.index[i];
    readout.flags = (readout.flags & ~bit(Flag::last_in_slice)) | flags;
    readout.counters.segment = readout.counters.repetition % shots;
    readout.counters.repetition /= shots;
    scan.append(readout, {}, scan.samples[i]);
  };
  for (std::size_t i = 0; i < count; ++i) {
    const AcquisitionHeader readout = scan.index[i];
    const Counters& counters = readout.counters;
    if (!is_imaging(readout)) {
      add(i, 0);
      continue;
    }
    const Index shot = counters.repetition % shots;
    const bool ends_image = shot == shots - 1 && counters.line + shots >= height;
    if (counters.line % shots == shot) add(i, ends_image ? bit(Flag::last_in_slice) : 0);
    if (std::abs(2 * counters.line + 1 - height) < 12) train.push_back(i);
    if (counters.line < height - 1) continue;
    for (const std::size_t line : std::exchange(train, {})) add(line, bit(Flag::navigator));
  }
  for (std::size_t i = 0; i < count; ++i) scan.index[i].flags = bit(Flag::dummy);
  remove_readouts(scan, [](const AcquisitionHeader& readout) { return readout.has_any(Flag::dummy); });
}

/// A weighted scan whose shots are too many to show their own phases well.
inline EngineCase navigated_case(const Shape& matrix, Index repetitions) {
  constexpr Index shots = 7;
  return {.name = "navigated shots",
          .protocol = {.trajectory = TrajectoryKind::epi,
                       .matrix = matrix,
                       .coils = 8,
                       .acceleration = 1,
                       .repetitions = shots * repetitions,
                       .snr = 600,
                       .diffusion_directions = 1},
          .change = [=](MemorySource& scan) { interleave_with_navigators(scan, shots, matrix.y); }};
}

/// Makes the repetitions of a fully sampled Cartesian scan skip two lines in three, in turn.
inline void interleave(MemorySource& scan) {
  remove_readouts(scan, [](const AcquisitionHeader& readout) {
    return is_imaging(readout) && (readout.counters.line + readout.counters.repetition) % 3 != 0;
  });
  scan.header.encodings.front().calibration_mode = "interleaved";
}

/// Makes each repetition brighter and noisier than the one before, so that no two are solved alike.
inline void vary_repetitions(MemorySource& scan) {
  Random random(5);
  edit(scan, [&](AcquisitionHeader& readout, std::vector<float>& /*trajectory*/, std::vector<Complex>& samples) {
    const auto repetition = static_cast<float>(readout.counters.repetition);
    const std::vector<Complex> noise = random.complexes(std::ssize(samples));
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i] = samples[i] * (1 + repetition) + noise[i] * (0.3F * repetition * repetition);
  });
}

/// Leaves the calibration lines in the first repetition alone.
inline void calibrate_once(MemorySource& scan) {
  remove_readouts(scan, [](const AcquisitionHeader& readout) {
    return readout.counters.repetition > 0 && readout.has_any(Flag::calibration_only) &&
           !readout.has_any(Flag::calibration_and_imaging);
  });
  for (AcquisitionHeader& readout : scan.index) {
    if (readout.counters.repetition > 0)
      readout.flags &= ~(bit(Flag::calibration_only) | bit(Flag::calibration_and_imaging));
  }
}

/// Series of every kind whose images must not depend on how they are cut up or how they arrive.
inline std::vector<EngineCase> series_cases() {
  using enum TrajectoryKind;
  constexpr Shape plane{40, 36, 1};
  const Protocol lines{.matrix = plane, .coils = 5, .calibration_lines = 14, .slices = 2, .repetitions = 4};
  const Protocol full{.matrix = plane, .coils = 5, .acceleration = 1, .calibration_lines = 0, .repetitions = 6};
  const Protocol spokes{
      .trajectory = radial, .matrix = {36, 36, 1}, .coils = 5, .readouts = 13, .slices = 2, .repetitions = 5};
  // Lambda must follow each frame's own noise. Far too small a one leaves conjugate gradients short of their tolerance,
  // where they amplify rounding errors.
  Protocol noisy_spokes = spokes;
  noisy_spokes.noise_scan = false;
  Protocol spirals{.trajectory = spiral,
                   .matrix = {32, 32, 1},
                   .coils = 3,
                   .readouts = 4,
                   .repetitions = 3,
                   .dwell_us = 20,
                   .off_resonance_hz = 80};
  const Protocol groups{.trajectory = epi,
                        .matrix = {24, 28, 1},
                        .coils = 8,
                        .acceleration = 1,
                        .calibration_lines = 16,
                        .slices = 4,
                        .repetitions = 3,
                        .multiband = 2};
  Protocol echoes = lines;
  echoes.echo_times_ms = {5, 20, 60};
  echoes.decays = true;
  echoes.repetitions = 2;
  return {
      {"embedded calibration", lines, {}, false, false, vary_repetitions},
      {"one calibration, compressed", lines, {.virtual_coils = 3}, false, false, calibrate_once},
      {"grappa", lines, {.pipeline = "grappa", .keep_phase = true}, false, false, calibrate_once},
      {"interleaved", full, {}, false, false, interleave},
      {"full, with the phase", full, {.keep_phase = true}, false, false, vary_repetitions},
      {"wavelets",
       full,
       {.pipeline = "cs"},
       false,
       false,
       [](MemorySource& scan) { interleave(scan), vary_repetitions(scan); }},
      {"snr units", full, {.pipeline = "sense", .snr_units = true, .replicas = 8}, false, false, vary_repetitions},
      {"echoes", echoes, {}},
      {"t2", echoes, {.pipeline = "t2"}},
      {"spokes", noisy_spokes, {}, false, false, vary_repetitions},
      {"field", spirals, {}},
      {"epi with a field",
       {.trajectory = epi, .matrix = plane, .coils = 4, .acceleration = 1, .repetitions = 3, .off_resonance_hz = 40},
       {}},
      {"simultaneous slices", groups, {}, false, false, vary_repetitions},
      {"slice-GRAPPA", groups, {.pipeline = "grappa"}},
      {"shots",
       {.trajectory = epi,
        .matrix = plane,
        .coils = 6,
        .acceleration = 1,
        .repetitions = 2,
        .diffusion_directions = 1,
        .shots = 2},
       {}},
      navigated_case(plane, 2),
      {"real time", spokes, {.pipeline = "realtime", .virtual_coils = 4}},
      {"real time with a field", spirals, {.pipeline = "realtime"}}};
}

}  // namespace mrirecon::test
