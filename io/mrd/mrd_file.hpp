#pragma once

#include <filesystem>
#include <memory>

#include "recon/scan/source.hpp"

namespace mrirecon {

bool is_hdf5(const std::filesystem::path& path);

/// Opens an ISMRMRD HDF5 file, read-only and without locking it, and reads the headers of its acquisitions.
std::unique_ptr<ScanSource> open_mrd_file(const std::filesystem::path& path);

}  // namespace mrirecon
