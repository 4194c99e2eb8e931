#pragma once

#include <filesystem>

#include "io/images/series.hpp"
#include "recon/scan/source.hpp"

/// These go through libismrmrd, which truncates a file that it cannot open: give them only the path of a new file.
namespace mrirecon {

void write_mrd_scan(const std::filesystem::path& path, ScanSource& source);

/// One ISMRMRD image for each slice and frame, in /dataset/image_0, with the scan's header beside them.
void write_mrd_images(const std::filesystem::path& path, const ImageSeries& series);

}  // namespace mrirecon
