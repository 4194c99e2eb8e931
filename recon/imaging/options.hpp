#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "primitives/core/shape.hpp"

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
enum class FourierMethod { automatic, toeplitz, nufft, sparse, exact };
enum class VoxelBasis { point, box };
enum class Regularizer { automatic, l2, smooth };
enum class Sparsity { wavelet, total_variation, low_rank, temporal_variation };
enum class Combination { automatic, root_sum_of_squares, maps };
enum class PartialFourierMethod { pocs, zero };
enum class DelayCorrection { automatic, none };
enum class FieldUnits { hertz, radians_per_second };

/// Whether the normal operator is a convolution, rather than a trip through the samples.
inline bool is_toeplitz(FourierMethod method) {
  return method != FourierMethod::nufft && method != FourierMethod::sparse;
}

/// One term of a regulariser that favours sparsity.
struct SparseTerm {
  Sparsity kind;
  /// By default that of the options.
  std::optional<float> lambda = {};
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
  DelayCorrection gradient_delays = DelayCorrection::automatic;
  /// Divides the readouts into repetitions of this many, in the order acquired.
  std::optional<Index> spokes_per_frame;
};

struct Options {
  std::string pipeline = "auto";
  ReadingOptions reading;
  std::optional<Index> virtual_coils;
  FourierMethod fourier = FourierMethod::automatic;
  VoxelBasis voxel_basis = VoxelBasis::point;
  Regularizer regularizer = Regularizer::automatic;
  /// Their sum takes the place of `regularizer`.
  std::vector<SparseTerm> sparsity;
  Combination combination = Combination::automatic;
  /// By default it follows the noise level.
  std::optional<float> lambda;
  std::optional<int> iterations;
  float tolerance = 3e-4F;
  double accuracy = 3e-4;
  bool keep_phase = false;
  PartialFourierMethod partial_fourier = PartialFourierMethod::pocs;
  /// By default two where the calibration shows that the object folds over, and else one.
  std::optional<Index> map_sets;
  bool snr_units = false;
  bool g_factor = false;
  /// Of the noise, where its passage through a pipeline has no closed form.
  std::optional<int> replicas;
  FieldUnits field_units = FieldUnits::hertz;
  /// How long before the echo the image has its phase.
  double echo_time_ms = 0;
  /// Of an estimated field map. By default it follows the noise.
  std::optional<float> smoothing;
  /// Whether the recovery that T1 is fitted to was driven by continuous excitation.
  bool look_locker = false;

  [[nodiscard]] int most_iterations() const { return iterations.value_or(sparsity.empty() ? 60 : 200); }
  [[nodiscard]] bool favours(Sparsity kind) const { return std::ranges::count(sparsity, kind, &SparseTerm::kind) > 0; }
  [[nodiscard]] bool couples_frames() const {
    return favours(Sparsity::low_rank) || favours(Sparsity::temporal_variation);
  }
  [[nodiscard]] Index channels_kept(Index stored) const { return std::min(virtual_coils.value_or(stored), stored); }
  [[nodiscard]] bool measures_noise() const { return snr_units || g_factor; }
};

/// The words for an enumeration's values, on the command line and in reports.
template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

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
inline Names<FourierMethod> names(FourierMethod /*type*/) {
  using enum FourierMethod;
  return {{"auto", automatic}, {"toeplitz", toeplitz}, {"nufft", nufft}, {"sparse", sparse}, {"exact", exact}};
}
inline Names<Regularizer> names(Regularizer /*type*/) {
  return {{"auto", Regularizer::automatic}, {"l2", Regularizer::l2}, {"smooth", Regularizer::smooth}};
}
inline Names<Sparsity> names(Sparsity /*type*/) {
  using enum Sparsity;
  return {{"wavelet", wavelet}, {"tv", total_variation}, {"llr", low_rank}, {"temporal-tv", temporal_variation}};
}
inline Names<VoxelBasis> names(VoxelBasis /*type*/) { return {{"point", VoxelBasis::point}, {"box", VoxelBasis::box}}; }
inline Names<Combination> names(Combination /*type*/) {
  using enum Combination;
  return {{"auto", automatic}, {"rss", root_sum_of_squares}, {"maps", maps}};
}

inline Names<PartialFourierMethod> names(PartialFourierMethod /*type*/) {
  return {{"pocs", PartialFourierMethod::pocs}, {"zero", PartialFourierMethod::zero}};
}
inline Names<FieldUnits> names(FieldUnits /*type*/) {
  return {{"hz", FieldUnits::hertz}, {"rad/s", FieldUnits::radians_per_second}};
}
inline Names<DelayCorrection> names(DelayCorrection /*type*/) {
  return {{"auto", DelayCorrection::automatic}, {"none", DelayCorrection::none}};
}

template <class Enum>
std::string name_of(Enum value) {
  for (const auto& entry : names(value)) {
    if (entry.second == value) return entry.first;
  }
  return {};
}

template <class Enum>
std::optional<Enum> value_of(const std::string& name) {
  for (const auto& entry : names(Enum{})) {
    if (entry.first == name) return entry.second;
  }
  return std::nullopt;
}

}  // namespace mrirecon
