#pragma once

#include <filesystem>

#include "primitives/tuning/tuning.hpp"

namespace mrirecon {

/// In the user's cache folder, and named for this version and this machine's hardware, so that machines which share a
/// home folder keep theirs apart. Empty if there is no such folder.
std::filesystem::path tuning_file();

/// A file that is missing, damaged or not this machine's gives an empty tuning, never an error.
Tuning load_tuning(const std::filesystem::path& path);

/// Replaces the file in one step, so that a reader sees the old tuning or the new.
void save_tuning(const std::filesystem::path& path, const Tuning& tuning);

}  // namespace mrirecon
