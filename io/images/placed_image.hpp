#pragma once

#include <filesystem>

#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// What an image is for. That decides what its gaps, which are NaN, are filled with: zeros, or for a field map the
/// nearest values.
enum class ImageUse { prior, field_map };

/// Reads a NIfTI, NRRD or .cfl volume of any real type, to be resampled through its geometry: a NIfTI's sform, or else
/// its qform. Where the file has none, or the scan has none, it is taken voxel for voxel.
PlacedImage read_placed_image(const std::filesystem::path& path, ImageUse use, bool scan_has_geometry);

/// Of several volumes, each grid gets the one that covers it best. If not `placed`, there is one, whose geometry is
/// unknown.
PlacedImage place_volumes(const std::vector<PlacedVolume>& volumes, const std::string& name, ImageUse use, bool placed);

}  // namespace mrirecon
