#pragma once

#include <string>

namespace mrirecon {

/// The bytes as UTF-8, with U+FFFD for those that are not.
std::string valid_utf8(const std::string& bytes);

}  // namespace mrirecon
