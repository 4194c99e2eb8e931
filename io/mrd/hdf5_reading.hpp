#pragma once

#include <filesystem>

#include "io/mrd/hdf5.hpp"

namespace mrirecon::hdf5 {

/// Read-only, without a lock, and apart from any other opening of the file.
Id open_file(const std::filesystem::path& path);

/// The file that an object lies in, which through a link can be another than was opened.
std::string file_name(hid_t object);

/// Throws unless a dataset's type is consistent and its chunks suit the file. HDF5 checks neither before it reads.
void check_description(hid_t dataset, std::uint64_t file_bytes);

/// A dataset that is one string, of fixed or variable length and in any character set.
std::string read_xml(hid_t group, const char* name);

}  // namespace mrirecon::hdf5
