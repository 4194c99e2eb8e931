#include "engine/option.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

#include "primitives/core/error.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon {

void Option::take(const std::string& text) const {
  try {
    set(text);
  } catch (const Error& error) {
    throw Error("--{} {}", name, error.what());
  }
}

OptionTable operator+(OptionTable first, const OptionTable& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

OptionTable grouped(const std::string& group, OptionTable rows) {
  for (Option& row : rows) row.group = group;
  return rows;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) letter == separator ? void(parts.emplace_back()) : parts.back().push_back(letter);
  return parts;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

bool parse_flag(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw Error("must be true or false");
}

double parse_bounded(const std::string& text, double least, double most, bool is_whole) {
  const std::optional<double> number = parse_number(text);
  if (!number || *number < least || *number > most || (is_whole && *number != std::floor(*number)))
    throw Error("must be {}from {:.10g} to {:.10g}", is_whole ? "a whole number " : "", least, most);
  return *number;
}

Option flag_option(const char* name, bool& value, const char* help) {
  return {name, "", help, [&value](const std::string& text) { value = parse_flag(text); }};
}

Option text_option(const char* name, std::string& value, const char* value_name, const char* help) {
  return {name, value_name, help, [&value](const std::string& text) { value = text; }, value};
}

Option path_option(const char* name, std::filesystem::path& value, const char* help) {
  return {name, "FILE", help, [&value](const std::string& text) { value = text; }};
}

Option word_option(const char* name, const std::vector<std::string>& words, std::function<void(const std::string&)> set,
                   const std::string& help, const std::string& default_word) {
  const auto checked = [words, set = std::move(set)](const std::string& word) {
    if (std::ranges::count(words, word) == 0) throw Error("must be one of {}", fmt::join(words, ", "));
    set(word);
  };
  return {name, fmt::format("{{{}}}", fmt::join(words, ",")), help, checked, default_word};
}

Option times_option(const char* name, std::vector<double>& times_ms, const char* help) {
  const auto set = [&times_ms](const std::string& text) {
    times_ms.clear();
    for (const std::string& part : split(text, ',')) {
      const std::optional<double> time = parse_number(part);
      if (!time || *time < 0 || *time > 1e6) throw Error("must be times from 0 to 1e6 ms, with commas between");
      times_ms.push_back(*time);
    }
  };
  return {.name = name, .value_name = "MS,MS...", .help = help, .set = set, .is_list = true};
}

Option matrix_option(std::function<void(const Shape&)> set, const char* help) {
  const auto parse = [set = std::move(set)](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"(([1-9]\d{0,4})(?:x([1-9]\d{0,4})(?:x([1-9]\d{0,4}))?)?)")))
      throw Error("must be like 256, 256x192 or 256x192x64");
    set({std::stol(match[1]), std::stol(match[match[2].matched ? 2 : 1]), match[3].matched ? std::stol(match[3]) : 1});
  };
  return {"matrix", "XxY[xZ]", help, parse};
}

Option memory_option(std::optional<double>& bytes, const char* help) {
  const auto set = [&bytes](const std::string& text) {
    std::smatch match;
    if (text.size() > 20 ||
        !std::regex_match(text, match, std::regex(R"((\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?)?)", std::regex::icase)))
      throw Error("must be like 800M or 1.5G");
    const std::size_t thousands = match[2].matched ? 1 + std::string("kmgt").find(lower_case(match[2])) : 0;
    bytes = std::ldexp(std::stod(match[1]), 10 * static_cast<int>(thousands));
  };
  return {"memory", "SIZE", help, set};
}

bool NameOrder::operator()(const std::string& a, const std::string& b) const {
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
    return lower_case(std::move(name));
  };
  return letters(a) < letters(b);
}

std::vector<std::string> apply_parameters(const Parameters& parameters, const OptionTable& table) {
  if (parameters.empty()) return {};
  Parameters left = parameters;
  for (const Option& row : table) {
    const auto given = left.extract(row.name);
    if (given.empty() || given.mapped().empty()) continue;
    if (!row.needs.empty() && !parameters.contains(row.needs)) throw Error("--{} needs --{}", row.name, row.needs);
    row.take(given.mapped());
  }
  std::vector<std::string> unknown;
  for (const auto& parameter : left) unknown.push_back(parameter.first);
  return unknown;
}

}  // namespace mrirecon
