#pragma once

#include <filesystem>

#include "mrirecon/image.hpp"

namespace mrirecon::v1 {

/// The images of a scan in any format that the command reads. The options are the command's, but for -o, --report,
/// --quiet, --variant and --no-mpi.
MRIRECON_API Result reconstruct(const std::filesystem::path& scan, const Options& options = {},
                                const Progress& progress = {});

/// The same to files, as the command's -o writes them: whole or not at all, and without holding them in memory.
MRIRECON_API Result reconstruct_to_file(const std::filesystem::path& scan, const std::filesystem::path& output,
                                        const Options& options = {}, const Progress& progress = {});

}  // namespace mrirecon::v1
