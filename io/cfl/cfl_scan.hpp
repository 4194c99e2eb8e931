#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "recon/scan/source.hpp"

namespace mrirecon {

/// Cartesian k-space [x, y, z, coil], in which zeros are not acquired. With a trajectory [3, sample, spoke] in cycles
/// per field of view, k-space is [1, sample, spoke, coil], and the matrix is the one given or else the trajectory's
/// span.
std::unique_ptr<ScanSource> open_cfl_scan(const std::filesystem::path& path, const std::filesystem::path& trajectory,
                                          const std::optional<Shape>& matrix);

}  // namespace mrirecon
