#pragma once

#include <optional>

#include "primitives/core/choices.hpp"

namespace mrirecon {

/// What was measured on one device.
struct DeviceTuning {
  std::string hardware;
  std::vector<Timing> timings;
  /// Measured over modelled time, by kind of reconstruction.
  std::map<std::string, double> slowness;
  /// How much longer a process takes for having used this device at all.
  double start_seconds = 0;
};

/// Empty on a machine that has not been tuned.
struct Tuning {
  std::optional<DeviceTuning> cpu;
  std::optional<DeviceTuning> gpu;
};

}  // namespace mrirecon
