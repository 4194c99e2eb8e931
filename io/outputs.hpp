#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "io/origin.hpp"

namespace mrirecon {

/// The files of one run. Each is written in a hidden folder beside its place, and all move there together, so a run
/// that fails leaves nothing behind and replaces nothing. This alone decides what may be replaced: never an input, and
/// raw data only by the subcommand that made them.
class Outputs {
 public:
  /// `origin` is that of the files that this run writes.
  explicit Outputs(std::vector<std::filesystem::path> inputs, Origin origin = Origin::derived);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  [[nodiscard]] Origin origin() const { return origin_; }

  /// Makes the path's folder, and throws if the path may not be replaced or cannot be written.
  void check(const std::filesystem::path& path);
  /// Throws now, before the work, in the same cases or if the path is already reserved.
  void reserve(const std::filesystem::path& path);
  /// Makes the folder and those above it. They are removed again unless files are committed to them.
  void reserve_folder(const std::filesystem::path& folder);
  /// Where to write the file that is to end at `path`. What else is written beside it moves too.
  std::filesystem::path stage(const std::filesystem::path& path);
  /// Returns the files now in place.
  std::vector<std::filesystem::path> commit();

  /// For a process that is about to end: lets a commit under way finish, removes all that is not committed, and blocks
  /// any further use of outputs.
  static void abandon_all();

 private:
  void check_replaceable(const std::filesystem::path& path) const;
  void discard() const;

  std::vector<std::filesystem::path> inputs_;
  Origin origin_;
  std::set<std::filesystem::path> reserved_;
  std::vector<std::filesystem::path> made_folders_;
  /// By the folder that they serve.
  std::map<std::filesystem::path, std::filesystem::path> staging_;
};

}  // namespace mrirecon
