#pragma once

#include <filesystem>

#include "io/images/series.hpp"
#include "recon/scan/source.hpp"

/// These write a stream if the path ends in .mrd, and else HDF5. That goes through libismrmrd, which truncates a file
/// that it cannot open: give them only the path of a new file.
namespace mrirecon {

void write_mrd_scan(const std::filesystem::path& path, ScanSource& source);

/// One ISMRMRD image for each slice and frame, with the scan's header. In HDF5 they are /dataset/image_0.
void write_mrd_images(const std::filesystem::path& path, const ImageSeries& series);

}  // namespace mrirecon
