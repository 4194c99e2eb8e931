#pragma once

#include "primitives/core/shape.hpp"
#include "recon/base/names.hpp"

namespace mrirecon {

enum class TrajectoryUnits {
  automatic,
  cycles_per_voxel,
  cycles_per_fov,
  cycles_per_recon_fov,
  per_metre,
  radians_per_metre,
  radians_per_voxel
};
/// Which of a stored trajectory's columns are coordinates. With `none` the counters place the lines.
enum class TrajectoryColumns { automatic, none, kx_ky, kx_ky_kz };
enum class DelayCorrection { automatic, none };
enum class FieldUnits { hertz, radians_per_second };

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
  DelayCorrection gradient_delays = DelayCorrection::automatic;
  /// Divides the readouts into repetitions of this many, in the order acquired.
  std::optional<Index> spokes_per_frame;
};

inline Names<TrajectoryUnits> names(TrajectoryUnits /*type*/) {
  using enum TrajectoryUnits;
  return {{"auto", automatic},
          {"cycles/voxel", cycles_per_voxel},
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
  return {{"hz", FieldUnits::hertz}, {"rad/s", FieldUnits::radians_per_second}};
}
inline Names<DelayCorrection> names(DelayCorrection /*type*/) {
  return {{"auto", DelayCorrection::automatic}, {"none", DelayCorrection::none}};
}

}  // namespace mrirecon
