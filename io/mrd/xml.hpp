#pragma once

#include <algorithm>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <vector>

/// Elements of an XML header by their names, whatever their namespace.
namespace mrirecon::xml {

/// Throws if the text is not in that encoding.
std::string to_utf8(std::string text, const std::string& encoding);

/// Parses a header in the encoding that it declares.
pugi::xml_document load(const std::string& text);

inline std::string_view local_name(const pugi::xml_node& node) {
  const std::string_view full = node.name();
  return full.substr(full.find(':') + 1);
}

inline bool is_named(const pugi::xml_node& node, std::string_view name) { return local_name(node) == name; }

inline std::vector<pugi::xml_node> children(const pugi::xml_node& parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  std::copy_if(parent.begin(), parent.end(), std::back_inserter(found),
               [&](const auto& node) { return is_named(node, name); });
  return found;
}

/// An empty node where the path ends early.
inline pugi::xml_node find(pugi::xml_node node, std::initializer_list<std::string_view> path) {
  for (const std::string_view name : path)
    node = node.find_child([&](const auto& child) { return is_named(child, name); });
  return node;
}

inline std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

/// The text of an element, in lower case.
inline std::string word(const pugi::xml_node& node) { return lower_case(node.child_value()); }

inline constexpr const char* axis_names[] = {"x", "y", "z"};

/// The parameters that hold `EncodingSpace::k_offset_per_m`.
inline constexpr const char* offset_names[] = {"kx_offset", "ky_offset", "kz_offset"};

/// Before the schema had a place for it, converters wrote the multiband factor as a user parameter.
inline constexpr std::string_view multiband_parameters[] = {"multibandfactor", "multiband_factor", "mb_factor",
                                                            "sliceacceleration"};
inline constexpr std::string_view caipi_shift_parameter = "fovshiftfactor";

}  // namespace mrirecon::xml
