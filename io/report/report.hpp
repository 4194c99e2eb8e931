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

/// What one rank tells the one that writes the report: its warnings and solves. And adding that to a journal.
std::string pack_journal(const Journal& journal);
void merge_journal(const std::string& packed, Journal& journal);

}  // namespace mrirecon
