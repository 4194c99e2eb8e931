#pragma once

#include <algorithm>
#include <map>
#include <variant>

#include "recon/operators/fourier_settings.hpp"
#include "recon/regularisers/choice.hpp"
#include "recon/scan/reading_options.hpp"

namespace mrirecon {

enum class Combination { automatic, root_sum_of_squares, maps };
/// `automatic` takes the magnitude from POCS, and the phase from the measured samples alone.
enum class PartialFourierMethod { automatic, pocs, zero };

inline constexpr float default_tolerance = 3e-4F;

/// How the user wants a scan reconstructed. Nothing changes these once they are read.
struct Options {
  std::string pipeline = "auto";
  ReadingOptions reading;
  std::optional<Index> virtual_coils;
  FourierMethod fourier = FourierMethod::automatic;
  VoxelBasis voxel_basis = VoxelBasis::point;
  /// The penalty is their sum. With none, the pipeline chooses.
  std::vector<RegularizerChoice> regularizers;
  Combination combination = Combination::automatic;
  /// By default it follows the noise level.
  std::optional<float> lambda;
  std::optional<int> iterations;
  std::optional<float> tolerance;
  double accuracy = FourierSettings{}.accuracy;
  bool keep_phase = false;
  PartialFourierMethod partial_fourier = PartialFourierMethod::automatic;
  /// By default there are two where the calibration shows that the object folds over, and else one.
  std::optional<Index> map_sets;
  bool snr_units = false;
  bool g_factor = false;
  bool leakage = false;
  /// Of a basis that a pipeline makes for itself.
  std::optional<Index> coefficients;
  /// The number of noise replicas, where the noise of an image has no closed form.
  std::optional<int> replicas;
  FieldUnits field_units = FieldUnits::automatic;
  /// How long before the echo the image has its phase.
  double echo_time_ms = 0;
  /// The values of the options that pipelines define for themselves, by name.
  std::map<std::string, std::variant<bool, double, std::string>> own;

  [[nodiscard]] Index channels_kept(Index stored) const { return std::min(virtual_coils.value_or(stored), stored); }
  [[nodiscard]] bool measures_noise() const { return snr_units || g_factor; }
  [[nodiscard]] bool solves_again() const { return measures_noise() || leakage; }
  /// An image whose phase nobody sees is left to POCS alone.
  [[nodiscard]] PartialFourierMethod partial_fourier_for(bool shows_phase) const {
    return partial_fourier == PartialFourierMethod::automatic && !shows_phase ? PartialFourierMethod::pocs
                                                                              : partial_fourier;
  }
};

/// An option that a pipeline defines for itself. The command, the server and the library all offer it.
struct OwnOption {
  enum class Kind { flag, integer, number, text };

  const char* name;
  const char* help;
  Kind kind = Kind::flag;
  /// The range of an integer or a number.
  double least = 0;
  double most = 0;

  /// T is bool for a flag, std::string for a text, and else double.
  template <class T>
  [[nodiscard]] std::optional<T> in(const Options& options) const {
    const auto found = options.own.find(name);
    return found == options.own.end() ? std::nullopt : std::optional(std::get<T>(found->second));
  }
};

inline Names<Combination> names(Combination /*type*/) {
  using enum Combination;
  return {{"auto", automatic}, {"rss", root_sum_of_squares}, {"maps", maps}};
}

inline Names<PartialFourierMethod> names(PartialFourierMethod /*type*/) {
  return {{"auto", PartialFourierMethod::automatic},
          {"pocs", PartialFourierMethod::pocs},
          {"zero", PartialFourierMethod::zero}};
}

}  // namespace mrirecon
