#pragma once

#include <fmt/format.h>
#include <filesystem>
#include <functional>
#include <map>

#include "primitives/core/shape.hpp"
#include "recon/base/names.hpp"

namespace mrirecon {

/// A row of the table of options, which is bound to the variable that it sets. The command, the server and the library
/// all read their options through such rows.
struct Option {
  /// Without the dashes.
  std::string name;
  /// What stands for the value in the help, such as FILE. It is empty for a flag.
  std::string value_name;
  std::string help;
  /// Throws an Error whose text completes "--NAME", such as "must be from 1 to 2".
  std::function<void(const std::string&)> set;
  std::string default_text = {};
  std::string group = {};
  /// Whether its value is a list with commas, which repeating the option adds to.
  bool is_list = false;
  /// An option that must be given with it.
  std::string needs = {};
  /// Whether the variable has left its default. It is set only for an option that some pipelines do not obey.
  std::function<bool()> is_given = {};

  /// Sets the variable, or throws with the option's name in the message.
  void take(const std::string& text) const;
};

using OptionTable = std::vector<Option>;

OptionTable operator+(OptionTable first, const OptionTable& second);

/// Puts rows under a heading of the help.
OptionTable grouped(const std::string& group, OptionTable rows);

/// These throw as `Option::set` does.
bool parse_flag(const std::string& text);
double parse_bounded(const std::string& text, double least, double most, bool is_whole);

/// The parts of a text between a separator.
std::vector<std::string> split(const std::string& text, char separator);
std::string lower_case(std::string text);

Option flag_option(const char* name, bool& value, const char* help);
Option text_option(const char* name, std::string& value, const char* value_name, const char* help);
Option path_option(const char* name, std::filesystem::path& value, const char* help);
Option word_option(const char* name, const std::vector<std::string>& words, std::function<void(const std::string&)> set,
                   const std::string& help, const std::string& default_word = {});
Option times_option(const char* name, std::vector<double>& times_ms, const char* help);
Option matrix_option(std::function<void(const Shape&)> set, const char* help);
Option memory_option(std::optional<double>& bytes, const char* help);

/// The variable is a Number, or an optional one.
template <class Number, class Target>
Option number_option(const char* name, Target& value, Number least, Number most, const char* help) {
  constexpr bool is_whole = std::is_integral_v<Number>;
  Option row{name, is_whole ? "N" : "X", help, [=, &value](const std::string& text) {
               value = static_cast<Number>(
                   parse_bounded(text, static_cast<double>(least), static_cast<double>(most), is_whole));
             }};
  if constexpr (std::is_arithmetic_v<Target>) row.default_text = fmt::format("{}", value);
  return row;
}

template <class Enum>
Option choice_option(const char* name, Enum& value, const char* help) {
  std::vector<std::string> words;
  for (const auto& entry : names(value)) words.push_back(entry.first);
  const auto set = [&value](const std::string& word) { value = value_of<Enum>(word).value_or(value); };
  return word_option(name, words, set, help, name_of(value));
}

/// Orders names whatever their case and separators. Open Recon allows only letters and digits, as in virtualCoils.
struct NameOrder {
  bool operator()(const std::string& a, const std::string& b) const;
};

/// The values of options, by their names.
using Parameters = std::map<std::string, std::string, NameOrder>;

/// Sets the table's options, and returns the names that are none of them. An empty value leaves the default. Throws for
/// a value that is not valid.
std::vector<std::string> apply_parameters(const Parameters& parameters, const OptionTable& table);

}  // namespace mrirecon
