#pragma once

#include "pipelines/pipeline.hpp"
#include "recon/assembly/units.hpp"

namespace mrirecon {

/// A reconstruction as decided from a scan's headers, before any sample is read.
struct Job {
  Options options;
  ScanLayout layout;
  std::vector<UnitPlan> units;
  Pipeline pipeline{};
  /// Why `auto` picked the pipeline. Empty if the user did.
  std::string reason;
  bool estimates_maps = false;
  /// Estimates of the peak, for one unit where the pipeline runs, and for the data and images on the host.
  double device_bytes = 0;
  double host_bytes = 0;
  /// Whether a GPU would win back the time that it takes to start.
  bool worth_a_gpu = false;
};

Job plan_job(ScanSource& source, const Options& options, bool maps_supplied, Journal& journal);

/// Throws, with the amount, if the device has less memory than is needed.
void check_memory(double needed, const Device& device);

}  // namespace mrirecon
