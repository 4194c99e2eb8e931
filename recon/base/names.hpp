#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mrirecon {

/// The words for an enumeration's values, on the command line and in reports.
template <class Enum>
using Names = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::string name_of(Enum value) {
  for (const auto& entry : names(value)) {
    if (entry.second == value) return entry.first;
  }
  return {};
}

template <class Enum>
std::optional<Enum> value_of(const std::string& name) {
  for (const auto& entry : names(Enum{})) {
    if (entry.first == name) return entry.second;
  }
  return std::nullopt;
}

}  // namespace mrirecon
