#pragma once

#include "io/files.hpp"
#include "io/images/series.hpp"

namespace mrirecon {

/// Throws now if the path's format cannot hold these images, and reserves every file that it needs.
void reserve_images(Outputs& outputs, const std::filesystem::path& path, const ScanLayout& layout);

/// In the format that the path's ending names.
void write_images(Outputs& outputs, const std::filesystem::path& path, const ImageSeries& series);

}  // namespace mrirecon
