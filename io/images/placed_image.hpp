#pragma once

#include <filesystem>

#include "recon/side_inputs.hpp"

namespace mrirecon {

/// Reads a NIfTI volume of any real type, to be resampled through its sform, or else its qform. Where the file has
/// neither, or the scan has no geometry, it is taken voxel for voxel.
PlacedImage read_placed_image(const std::filesystem::path& path, bool scan_has_geometry);

}  // namespace mrirecon
