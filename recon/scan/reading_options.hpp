#pragma once

#include "primitives/core/shape.hpp"
#include "recon/base/names.hpp"

namespace mrirecon {

enum class TrajectoryUnits {
  automatic,
  cycles_per_voxel,
  /// One scale for all axes, on which the axis with the smallest voxels reaches 0.5.
  cycles_per_finest_voxel,
  cycles_per_fov,
  cycles_per_recon_fov,
  per_metre,
  radians_per_metre,
  radians_per_voxel
};
/// Which of a stored trajectory's columns are coordinates. With `none` the counters place the lines.
enum class TrajectoryColumns { automatic, none, kx_ky, kx_ky_kz };
enum class FieldUnits { automatic, hertz, radians_per_second, tesla };

/// What tells the contrasts of an image apart.
enum class ContrastKind { echo, inversion, diffusion, any };

/// The counters that can be given another meaning. Those up to `set` are meanings too.
enum class Counter { average, contrast, phase, repetition, set, segment, user_0 };

struct AxisMove {
  Counter from;
  Counter to;

  bool operator==(const AxisMove&) const = default;
};

enum class Correction { automatic, none };
/// Which images have shots with phases of their own. `automatic` takes those that are diffusion-weighted.
enum class ShotPhasing { automatic, all, none };
/// Where the phase of the blips between simultaneous slices is zero. `slice` is the readouts' position.
enum class BlipOrigin { automatic, isocentre, slice };

/// `automatic` takes a stored waveform if there is one.
enum class BreathingSource { automatic, data, waveform };

/// The corrections that are estimated from the data.
struct Corrections {
  Correction gradient_delays = Correction::automatic;
  Correction ghosts = Correction::automatic;
  Correction drift = Correction::automatic;
  Correction echo_phases = Correction::automatic;
  Correction average_phases = Correction::automatic;
  Correction spikes = Correction::automatic;
  ShotPhasing shot_phases = ShotPhasing::automatic;
  BlipOrigin blip_origin = BlipOrigin::automatic;

  bool operator==(const Corrections&) const = default;
};

/// How to read a scan, where its file does not say.
struct ReadingOptions {
  TrajectoryUnits trajectory_units = TrajectoryUnits::automatic;
  TrajectoryColumns trajectory_columns = TrajectoryColumns::automatic;
  /// The sign of k.x in the exponent that the stored samples obey. By default +1 for Siemens, and else -1.
  std::optional<int> k_sign;
  /// The counters at the centre of k-space.
  std::optional<Index> centre_line;
  std::optional<Index> centre_partition;
  /// The sign of f t there. By default that of k.x.
  std::optional<int> field_sign;
  /// These take the place of the file's.
  std::optional<double> noise_dwell_us;
  std::optional<double> dwell_us;
  std::optional<double> echo_spacing_ms;
  std::vector<double> echo_times_ms;
  std::vector<double> inversion_times_ms;
  Corrections corrections;
  /// Divides the readouts into repetitions of this many, in the order acquired.
  std::optional<Index> spokes_per_frame;
  /// Sorts the spokes of each repetition into this many phases, by the breathing.
  std::optional<Index> motion_states;
  BreathingSource breathing = BreathingSource::automatic;
  std::vector<AxisMove> axes;
  /// The contrasts that the pipeline fits a model to, if it does.
  std::optional<ContrastKind> fitted_contrasts;
  /// The field of view that Cartesian readouts span, over the header's encoded one.
  std::optional<double> readout_oversampling;
  /// The slices that are excited at once.
  std::optional<Index> multiband;
  /// Neighbours among them are shifted by the field of view over this.
  std::optional<Index> caipi_shift;

  bool operator==(const ReadingOptions&) const = default;
};

inline Names<TrajectoryUnits> names(TrajectoryUnits /*type*/) {
  using enum TrajectoryUnits;
  return {{"auto", automatic},
          {"cycles/voxel", cycles_per_voxel},
          {"cycles/finest-voxel", cycles_per_finest_voxel},
          {"cycles/fov", cycles_per_fov},
          {"cycles/recon-fov", cycles_per_recon_fov},
          {"1/m", per_metre},
          {"rad/m", radians_per_metre},
          {"rad/voxel", radians_per_voxel}};
}
inline Names<TrajectoryColumns> names(TrajectoryColumns /*type*/) {
  using enum TrajectoryColumns;
  return {{"auto", automatic}, {"none", none}, {"xy", kx_ky}, {"xyz", kx_ky_kz}};
}
inline Names<FieldUnits> names(FieldUnits /*type*/) {
  using enum FieldUnits;
  return {{"auto", automatic}, {"hz", hertz}, {"rad/s", radians_per_second}, {"tesla", tesla}};
}
inline Names<Correction> names(Correction /*type*/) {
  return {{"auto", Correction::automatic}, {"none", Correction::none}};
}
inline Names<BreathingSource> names(BreathingSource /*type*/) {
  using enum BreathingSource;
  return {{"auto", automatic}, {"data", data}, {"waveform", waveform}};
}
inline Names<ShotPhasing> names(ShotPhasing /*type*/) {
  return {{"auto", ShotPhasing::automatic}, {"all", ShotPhasing::all}, {"none", ShotPhasing::none}};
}
inline Names<BlipOrigin> names(BlipOrigin /*type*/) {
  return {{"auto", BlipOrigin::automatic}, {"isocentre", BlipOrigin::isocentre}, {"slice", BlipOrigin::slice}};
}
inline Names<Counter> names(Counter /*type*/) {
  using enum Counter;
  Names<Counter> all{{"average", average},       {"contrast", contrast}, {"phase", phase},
                     {"repetition", repetition}, {"set", set},           {"segment", segment}};
  for (int i = 0; i < 8; ++i)
    all.emplace_back("user_" + std::to_string(i), static_cast<Counter>(static_cast<int>(user_0) + i));
  return all;
}

}  // namespace mrirecon
