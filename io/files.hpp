#pragma once

#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

namespace mrirecon {

/// Throws, with the system's reason, unless the path is a regular file that can be read.
void check_readable(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The extension, with ".nii.gz" as one.
std::string ending_of(const std::filesystem::path& path);

/// The path with its ending replaced by `suffix`, as in scan.h5 to scan_truth.nii.gz.
std::filesystem::path sibling(const std::filesystem::path& path, std::string_view suffix);

/// The files of one run. Each is written in a hidden folder beside its place, and all move there together, so a run
/// that fails leaves nothing behind and replaces nothing.
class Outputs {
 public:
  explicit Outputs(std::vector<std::filesystem::path> inputs) : inputs_(std::move(inputs)) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// Throws now, before the work, if the path is an input, is already reserved or cannot be written.
  void reserve(const std::filesystem::path& path);
  /// Where to write the file that is to end at `path`. What else is written beside it moves too.
  std::filesystem::path stage(const std::filesystem::path& path);
  /// Returns the files now in place.
  std::vector<std::filesystem::path> commit();

 private:
  void check(const std::filesystem::path& path) const;

  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> reserved_;
  /// By the folder that they serve.
  std::map<std::filesystem::path, std::filesystem::path> staging_;
};

}  // namespace mrirecon
