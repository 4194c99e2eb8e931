#include "io/utf8.hpp"

#include "io/json.hpp"

namespace mrirecon {

// The JSON library does the replacing when it writes a text.
std::string valid_utf8(const std::string& bytes) { return Json::parse(text_of(bytes)); }

}  // namespace mrirecon
