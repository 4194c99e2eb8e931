#pragma once

#include <filesystem>

namespace mrirecon {

/// The memory limit that a container or a batch system sets through this process's control group or one above it, in
/// version 1 or 2. It is the largest size if there is none. `root` holds proc/ and sys/.
std::size_t control_group_bytes(const std::filesystem::path& root);

}  // namespace mrirecon
