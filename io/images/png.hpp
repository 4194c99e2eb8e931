#pragma once

#include <string>

#include "io/images/views.hpp"

namespace mrirecon {

/// The bytes of a PNG file.
std::string encode_png(const Picture& picture);

}  // namespace mrirecon
