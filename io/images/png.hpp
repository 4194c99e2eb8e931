#pragma once

#include <filesystem>

#include "io/images/montage.hpp"

namespace mrirecon {

void write_png(const std::filesystem::path& path, const Picture& picture);

}  // namespace mrirecon
