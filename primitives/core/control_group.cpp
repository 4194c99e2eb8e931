#include "primitives/core/control_group.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

namespace mrirecon {

std::size_t control_group_bytes(const std::filesystem::path& root) {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:PATH, and that of version 2 names no controllers.
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    const char* name = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    // In a container the mount may begin at the group itself, which the walk ends with.
    for (std::filesystem::path group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      std::size_t bytes = 0;
      if (std::ifstream(root / "sys/fs/cgroup" / controllers / group / name) >> bytes) least = std::min(least, bytes);
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace mrirecon
