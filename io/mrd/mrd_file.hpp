#pragma once

#include <filesystem>
#include <memory>

#include "recon/scan/source.hpp"

namespace mrirecon {

/// For a program, before any use of HDF5. Its clean-up at exit crashes after a file could not be written whole.
void skip_hdf5_clean_up();

bool is_hdf5(const std::filesystem::path& path);

/// Which scan of a file that holds several.
struct GroupChoice {
  std::string name;
  /// What sets it, for messages.
  const char* option = "--group";
};

/// Opens an ISMRMRD or fastMRI file, read-only and without locking it, and reads the headers of its acquisitions.
std::unique_ptr<ScanSource> open_mrd_file(const std::filesystem::path& path, const GroupChoice& group = {});

struct Hdf5Outline {
  /// The path of every group and dataset.
  std::vector<std::string> links;
  /// The text of /dataset/xml, if there is one.
  std::string xml;
};

Hdf5Outline outline_of_hdf5(const std::filesystem::path& path);

}  // namespace mrirecon
