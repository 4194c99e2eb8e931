#include "io/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

namespace fs = std::filesystem;

std::string system_reason() { return std::generic_category().message(errno); }

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

void check_readable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw Error("cannot read {}: {}", path.string(), system_reason());
  if (!is_regular_file(path)) throw Error("cannot read {}: it is not a regular file", path.string());
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  if (!file) throw Error("cannot write {}: {}", path.filename().string(), system_reason());
}

std::string ending_of(const fs::path& path) {
  return path.filename().string().ends_with(".nii.gz") ? ".nii.gz" : path.extension().string();
}

fs::path sibling(const fs::path& path, std::string_view suffix) {
  const std::string& text = path.native();
  return text.substr(0, text.size() - ending_of(path).size()).append(suffix);
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const auto& entry : staging_) remove_all(entry.second, ignored);
}

void Outputs::check(const fs::path& path) const {
  std::error_code ignored;
  if (std::ranges::any_of(inputs_, [&](const fs::path& input) { return equivalent(input, path, ignored); })) {
    throw Error("{} is an input, and would be overwritten; choose another output", path.string());
  }
  if (exists(path, ignored) && !is_regular_file(path, ignored)) {
    throw Error("cannot write {}: it exists and is not a regular file", path.string());
  }
  if (access((folder_of(path) / "").c_str(), W_OK) != 0)
    throw Error("cannot write {}: {}", path.string(), system_reason());
}

void Outputs::reserve(const fs::path& path) {
  check(path);
  const fs::path place = weakly_canonical(absolute(path));
  if (std::ranges::count(reserved_, place) > 0) throw Error("two outputs would both be {}; rename one", path.string());
  reserved_.push_back(place);
}

fs::path Outputs::stage(const fs::path& path) {
  check(path);
  fs::path& staging = staging_[path.parent_path()];
  if (staging.empty()) {
    std::string name = folder_of(path) / ".mrirecon-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot write {}: {}", path.string(), system_reason());
    staging = name;
  }
  return staging / path.filename();
}

std::vector<fs::path> Outputs::commit() {
  std::map<fs::path, fs::path> moves;
  for (const auto& entry : staging_) {
    for (const fs::directory_entry& file : fs::directory_iterator(entry.second)) {
      const fs::path place = entry.first / file.path().filename();
      check(place);
      moves[place] = file.path();
    }
  }
  std::vector<fs::path> written;
  for (const auto& move : moves) {
    rename(move.second, move.first);
    written.push_back(move.first);
  }
  return written;
}

}  // namespace mrirecon
