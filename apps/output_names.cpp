#include "output_names.hpp"

#include <dirent.h>
#include <sys/file.h>

#include <map>

#include "io/images/image_files.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

std::vector<std::string> names_of(const std::vector<std::string>& scans, bool anonymous) {
  std::vector<std::string> names;
  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::path scan : scans) {
    const std::string number = scans.size() > 1 ? fmt::format("_{}", names.size() + 1) : "";
    names.push_back(anonymous ? "anonymous" + number : scan == "-" ? "stdin" : scan.stem().string());
    folders.push_back(scan.lexically_normal().parent_path());
  }
  for (bool changed = true; std::exchange(changed, false);) {
    std::map<std::string, Index> counts;
    for (const std::string& name : names) ++counts[name];
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (counts[names[i]] == 1 || !folders[i].has_filename() || folders[i].filename() == "..") continue;
      names[i] = folders[i].filename().string() + "_" + names[i];
      folders[i] = folders[i].parent_path();
      changed = true;
    }
  }
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!taken.insert(names[i]).second) names[i] = std::filesystem::path(scans[i]).filename();
    if (std::ranges::count(names.begin(), names.begin() + i, names[i]) > 0)
      throw Error("two scans are named {}, and so would their outputs be; run them apart", names[i]);
  }
  return names;
}

std::filesystem::path fill_in(std::string pattern, const std::string& name) {
  for (auto at = pattern.find("{}"); at != std::string::npos; at = pattern.find("{}", at + name.size()))
    pattern.replace(at, 2, name);
  return pattern;
}

ImagePath::ImagePath(const std::string& pattern, const std::string& name, bool is_made_up, std::string scan_hash,
                     Journal& journal)
    : is_made_up_(is_made_up && pattern.find("{}") != std::string::npos),
      scan_hash_(std::move(scan_hash)),
      name_(name),
      path_(fill_in(pattern, name)) {
  for (Index number = 2; is_taken(); ++number) path_ = fill_in(pattern, name_ = fmt::format("{}-{}", name, number));
  if (name_ != name) {
    journal.warn("name",
                 fmt::format("the name {} is taken by an image that is not known to be of this scan, so this one "
                             "is named {}",
                             name, name_));
  }
}

bool ImagePath::is_taken() const { return is_made_up_ && holds_another_scan(path_, scan_hash_); }

std::vector<std::filesystem::path> ImagePath::commit(Outputs& outputs) const {
  // Where the file system has no locks, only a moment is left in which two runs can take one name.
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(is_made_up_ ? opendir(folder_of(path_).c_str()) : nullptr, closedir);
  if (folder) flock(dirfd(folder.get()), LOCK_EX);
  if (is_taken())
    throw Error("another run has written {} meanwhile; run this one again, or give it -o", path_.string());
  return outputs.commit();
}

}  // namespace mrirecon
