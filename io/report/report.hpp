#pragma once

#include <filesystem>

#include "primitives/core/device.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// What a report tells of a run.
struct RunRecord {
  std::filesystem::path scan;
  std::filesystem::path output;
  Device& device;
  const Journal& journal;
  double total_seconds;
};

/// The JSON of --report. docs/report.md describes its fields.
std::string format_report(const RunRecord& run);

}  // namespace mrirecon
