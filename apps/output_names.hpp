#pragma once

#include <filesystem>
#include <vector>

#include "io/outputs.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// What each scan's outputs are named after: its file, and as many of its folders as tell it from the others. A file's
/// name can be a patient's, so anonymous scans are numbered.
std::vector<std::string> names_of(const std::vector<std::string>& scans, bool anonymous);

/// Puts the name in for each {}.
std::filesystem::path fill_in(std::string pattern, const std::string& name);

/// The place of a scan's images. A path that the user chose is obeyed. One that the program made up gives way to the
/// images of other scans.
class ImagePath {
 public:
  /// `pattern` has {} wherever the name belongs.
  ImagePath(const std::string& pattern, const std::string& name, bool is_made_up, std::string scan_hash,
            Journal& journal);

  /// The name, with a number if it had to give way.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Commits the outputs, unless a run beside this one has taken the path meanwhile.
  std::vector<std::filesystem::path> commit(Outputs& outputs) const;

 private:
  [[nodiscard]] bool is_taken() const;

  bool is_made_up_;
  std::string scan_hash_;
  std::string name_;
  std::filesystem::path path_;
};

}  // namespace mrirecon
