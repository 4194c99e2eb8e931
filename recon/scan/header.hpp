#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "recon/options.hpp"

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
};

struct EncodingSpace {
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

  [[nodiscard]] bool is_round() const {
    return trajectory == "radial" || trajectory == "goldenangle" || trajectory == "spiral";
  }
};

/// What reconstruction needs of a scan's header, as the file states it.
struct ScanHeader {
  /// The whole header, to pass on to outputs. Empty for a format that has none.
  std::string xml;
  /// In lower case.
  std::string vendor;
  double relative_noise_bandwidth = 0.793;
  std::vector<EncodingSpace> encodings;
  /// Known only where the format defines them.
  TrajectoryUnits trajectory_units = TrajectoryUnits::automatic;
  std::vector<double> echo_times_ms;
  std::vector<double> inversion_times_ms;
  std::optional<double> echo_spacing_ms;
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
  [[nodiscard]] bool is_siemens() const { return vendor.find("siemens") != std::string::npos; }
};

}  // namespace mrirecon
