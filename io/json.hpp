#pragma once

#include <nlohmann/json.hpp>

namespace mrirecon {

using Json = nlohmann::ordered_json;

/// File names and text from a scan need not be UTF-8. Bytes that are not become U+FFFD.
inline std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace mrirecon
