#pragma once

#include "io/images/series.hpp"
#include "io/report/report.hpp"

namespace mrirecon {

/// Whether a report at this path is a page of HTML, and not JSON.
bool names_page(const std::filesystem::path& path);

/// One page that needs no other file, and runs no script.
std::string format_page(const RunRecord& run, std::span<const ImageSeries> series);

}  // namespace mrirecon
