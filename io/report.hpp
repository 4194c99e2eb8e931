#pragma once

#include <filesystem>

#include "primitives/core/device.hpp"
#include "recon/journal.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

const char* version();

/// The JSON of --report. docs/command-line.md describes its fields.
std::string format_report(const std::filesystem::path& scan, const std::filesystem::path& output, Device& device,
                          const Journal& journal, double total_seconds);

/// The JSON that lists the counters and times of each image along the frame axis.
std::string format_sidecar(const ScanHeader& header, const ScanLayout& layout);

}  // namespace mrirecon
