#include "io/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "io/files.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

namespace fs = std::filesystem;

/// Guarded by temporary_names(), and like it never destroyed.
std::set<const Outputs*>& live() {
  static auto& all = *new std::set<const Outputs*>;
  return all;
}

}  // namespace

Outputs::Outputs(std::vector<fs::path> inputs, Origin origin) : inputs_(std::move(inputs)), origin_(origin) {
  const std::lock_guard lock(temporary_names());
  live().insert(this);
}

Outputs::~Outputs() {
  const std::lock_guard lock(temporary_names());
  discard();
  live().erase(this);
}

void Outputs::discard() const {
  std::error_code ignored;
  for (const auto& entry : staging_) {
    if (entry.second.empty()) continue;
    // Under another name the folder gets no new files while it is emptied.
    const fs::path hidden = entry.second.native() + "-gone";
    rename(entry.second, hidden, ignored);
    remove_all(ignored ? entry.second : hidden, ignored);
  }
  std::for_each(made_folders_.rbegin(), made_folders_.rend(), [&](const fs::path& folder) { remove(folder, ignored); });
}

void Outputs::abandon_all() {
  temporary_names().lock();
  for (const Outputs* outputs : live()) outputs->discard();
}

void Outputs::check_replaceable(const fs::path& path) const {
  std::error_code ignored;
  if (!exists(path, ignored)) return;
  if (std::ranges::any_of(inputs_, [&](const fs::path& input) { return equivalent(input, path, ignored); })) {
    throw Error("{} is an input or another scan's output, and would be overwritten; choose another output",
                path.string());
  }
  if (!is_regular_file(path, ignored))
    throw Error("cannot write {}: it exists and is not a regular file", path.string());
  if (const Origin found = origin_of(path); found != Origin::derived && found != origin_) {
    throw Error(
        "{} holds raw data, or something that cannot be told from them; choose another output, or delete it first",
        path.string());
  }
}

void Outputs::check(const fs::path& path) {
  reserve_folder(folder_of(path));
  check_replaceable(path);
  if (access((folder_of(path) / "").c_str(), W_OK) != 0)
    throw Error("cannot write {}: {}", path.string(), system_reason());
}

void Outputs::reserve(const fs::path& path) {
  check(path);
  if (!reserved_.insert(weakly_canonical(absolute(path))).second)
    throw Error("two outputs would both be {}; rename one", path.string());
}

void Outputs::reserve_folder(const fs::path& folder) {
  const std::lock_guard lock(temporary_names());
  std::error_code error;
  fs::path reached;
  for (const fs::path& name : folder) {
    if (is_directory(reached /= name, error)) continue;
    if (create_directory(reached, error)) made_folders_.push_back(reached);
    if (error) throw Error("cannot make the folder {}: {}", reached.string(), error.message());
  }
}

fs::path Outputs::stage(const fs::path& path) {
  check(path);
  const std::lock_guard lock(temporary_names());
  // However a folder is spelled, it has one place for its new files.
  std::error_code ignored;
  const auto same = std::ranges::find_if(
      staging_, [&](const auto& entry) { return equivalent(entry.first / ".", folder_of(path), ignored); });
  fs::path& staging = same != staging_.end() ? same->second : staging_[path.parent_path()];
  if (staging.empty()) {
    std::string name = folder_of(path) / ".mrirecon-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot write {}: {}", path.string(), system_reason());
    staging = name;
  }
  return staging / path.filename();
}

std::vector<fs::path> Outputs::commit() {
  const std::lock_guard lock(temporary_names());
  std::map<fs::path, fs::path> moves;
  for (const auto& entry : staging_) {
    for (const fs::directory_entry& file : fs::directory_iterator(entry.second)) {
      const fs::path place = entry.first / file.path().filename();
      check_replaceable(place);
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
