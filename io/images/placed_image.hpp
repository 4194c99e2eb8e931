#pragma once

#include <filesystem>

#include "recon/side_inputs.hpp"

namespace mrirecon {

/// Reads a NIfTI volume of any real type, to be resampled linearly through its geometry.
PlacedImage read_placed_image(const std::filesystem::path& path);

}  // namespace mrirecon
