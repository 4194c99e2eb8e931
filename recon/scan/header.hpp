#pragma once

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
};

}  // namespace mrirecon
