#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recon/base/curves.hpp"
#include "recon/scan/acquisition.hpp"
#include "recon/scan/reading_options.hpp"

namespace mrirecon {

/// Zeros stand for what the file leaves out.
struct Space {
  Shape matrix{};
  Triple<double> fov_mm{};
};

/// The readout gradient of an EPI line. Without a flat top, samples are taken to be evenly spaced in k.
struct Trapezoid {
  double ramp_up_us = 0;
  double flat_top_us = 0;
  double ramp_down_us = 0;
  /// Of the first sample, as the header states it.
  double delay_us = 0;
  /// For readouts that do not give their own.
  double dwell_us = 0;

  [[nodiscard]] double length_us() const { return ramp_up_us + flat_top_us + ramp_down_us; }
  /// For a height of 1, from the start.
  [[nodiscard]] double area_until(double time_us) const {
    const double up = std::clamp(time_us, 0.0, ramp_up_us);
    const double flat = std::clamp(time_us - ramp_up_us, 0.0, flat_top_us);
    const double down = std::clamp(time_us - ramp_up_us - flat_top_us, 0.0, ramp_down_us);
    return (up > 0 ? up * up / (2 * ramp_up_us) : 0) + flat + (down > 0 ? down - down * down / (2 * ramp_down_us) : 0);
  }
};

/// What the header's limits promise. Converters leave them out or get them wrong, so they are only hints.
struct CounterLimits {
  /// Lines times partitions, or 0.
  Index lines = 0;
  /// The highest of each counter.
  Index average = 0;
  Index contrast = 0;
  Index phase = 0;
  Index set = 0;
  Index partition = 0;
  /// The number of slices, or 0.
  Index slices = 0;
  /// The highest repetition, if the header states it.
  std::optional<Index> repetition = {};
  /// The highest of two more counters.
  Index line = 0;
  Index segment = 0;

  /// Those of one repetition of one slice, if no line is skipped.
  [[nodiscard]] double readouts() const {
    return static_cast<double>(lines * (average + 1)) * static_cast<double>((contrast + 1) * (phase + 1) * (set + 1));
  }
  [[nodiscard]] bool is_last_image(const Counters& c) const {
    return c.average >= average && c.contrast >= contrast && c.phase >= phase && c.set >= set;
  }
};

/// Which counter picks an image's entry from a list of times. With `scan`, the first entry serves every image.
enum class TimesFollow { nothing, scan, contrast, set };

struct DiffusionWeighting {
  /// In s/mm^2.
  double b_value;
  /// In the patient's LPS coordinates.
  Triple<double> direction;

  /// Imaging gradients alone give the unweighted images of some scanners a b of a few tens.
  [[nodiscard]] bool is_weighted() const { return b_value > 50; }
};

/// The value of a text that is one finite number and nothing else.
std::optional<double> parse_number(std::string_view text);

struct EncodingSpace {
  /// The groups of numbers that only some runs need.
  enum class Numbers { size, centre, gradient };
  static constexpr std::string_view from_sequence = "mrirecon-sequence";

  Space encoded;
  Space recon;
  /// The counters of the line and the partition that pass through the centre of k-space.
  std::optional<Index> centre_line;
  std::optional<Index> centre_partition;
  /// These three are in lower case.
  std::string trajectory;
  std::string trajectory_description;
  std::string calibration_mode;
  Index simultaneous_slices = 1;
  /// As declared. Reconstruction goes by the lines that are present.
  Shape acceleration{1, 1, 1};
  Trapezoid trapezoid = {};
  CounterLimits limits = {};
  /// Where the centre of a Cartesian grid lies, for a sequence whose grid misses k = 0.
  Triple<double> k_offset_per_m = {};
  /// For simultaneous slices, where the header tells: their distances from the readouts' position, the step in kz from
  /// blip to blip, and the blips after which kz repeats.
  std::vector<double> slice_offsets_mm = {};
  double kz_step_per_mm = 0;
  Index caipi_shift = 0;
  /// The message for each group that has other text where a number belongs.
  std::map<Numbers, std::string> unreadable = {};

  /// Throws if the group could not be read.
  void require(Numbers group) const;
  /// Whether the readouts were placed by the sequence that acquired them. Each then states its `start_us`, a stored
  /// trajectory is in 1/m, and one with a single column gives the kx of Cartesian lines.
  [[nodiscard]] bool is_from_sequence() const { return trajectory_description == from_sequence; }
  [[nodiscard]] bool is_round() const {
    return trajectory == "radial" || trajectory == "goldenangle" || trajectory == "spiral";
  }
};

/// What reconstruction needs of a scan's header, as the file states it.
struct ScanHeader {
  /// A user parameter that vouches for the inversion times, which Siemens lists even where nothing is inverted.
  static constexpr const char* inversion_is_on = "inversion_is_on";

  /// The whole header, to pass on to outputs. Empty for a format that has none.
  std::string xml;
  /// In lower case.
  std::string vendor;
  double relative_noise_bandwidth = 0.793;
  std::vector<EncodingSpace> encodings;
  /// Known only where the format defines them.
  TrajectoryUnits trajectory_units = TrajectoryUnits::automatic;
  /// An entry that is no number is NaN, and is left out if it is the last.
  std::vector<double> echo_times_ms;
  std::vector<double> inversion_times_ms;
  /// The survey settles these two.
  TimesFollow echoes_follow = TimesFollow::contrast;
  TimesFollow inversions_follow = TimesFollow::nothing;
  std::optional<double> echo_spacing_ms;
  /// Empty unless the header lists several flip angles.
  Schedule schedule;
  /// The diffusion table, and the name of the counter that numbers its entries.
  std::vector<DiffusionWeighting> diffusion;
  std::string diffusion_counter;
  /// How far the table has moved from the landmark. The readouts' positions count from the isocentre wherever it is.
  Triple<double> table_offset_mm{};
  bool is_anonymous = false;
  /// Whether the names of the scanner and its coils are free text from the vendor's own file.
  bool is_from_vendors_file = false;
  /// By channel.
  std::vector<std::string> coil_names;
  /// The measurement that holds this one's noise scan, if the header names one.
  std::string noise_measurement;
  /// Likewise for its field map.
  std::string field_measurement;
  std::map<std::string, std::string> user_parameters;
  /// The text of the header's sections on the subject, study, measurement, system and sequence, by element name, as in
  /// "patientName". Of a repeated element, the first.
  std::map<std::string, std::string, std::less<>> details;

  [[nodiscard]] std::string detail(std::string_view name) const {
    const auto found = details.find(name);
    return found == details.end() ? "" : found->second;
  }
  /// A detail that is a number above 0.
  [[nodiscard]] std::optional<double> positive(std::string_view name) const;
  /// A user parameter that is a number.
  [[nodiscard]] std::optional<double> user_number(const std::string& name) const;
  /// The time between the lines of EPI, as stated or else by the gradient's length. It is 0 if neither is known.
  [[nodiscard]] double line_spacing_ms(Index encoding_space) const;
  [[nodiscard]] bool is_siemens() const { return vendor.find("siemens") != std::string::npos; }
};

}  // namespace mrirecon
