#pragma once

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "recon/imaging/options.hpp"

namespace mrirecon {

template <class Enum>
CLI::Option* add_choice(CLI::App& app, const char* name, Enum& value, const char* help) {
  std::vector<std::string> words;
  for (const auto& entry : names(value)) words.push_back(entry.first);
  const auto set = [&value](const std::string& word) { value = value_of<Enum>(word).value_or(value); };
  return app.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(words))
      ->type_name("")
      ->default_str(name_of(value));
}

template <class Number, class Target>
CLI::Option* add_number(CLI::App& app, const char* name, Target& value, Number least, Number most, const char* help) {
  const auto set = [=, &value](const Number& number) {
    // Written so that NaN fails.
    if (!(number >= least && number <= most))
      throw CLI::ValidationError(name, fmt::format("must be from {} to {}", least, most));
    value = number;
  };
  CLI::Option* option =
      app.add_option_function<Number>(name, set, help)->type_name(std::is_integral_v<Number> ? "N" : "X");
  if constexpr (std::is_arithmetic_v<Target>) option->default_str(fmt::format("{}", value));
  return option;
}

void add_times(CLI::App& app, const char* name, std::vector<double>& times_ms, const char* help);

/// The options that say how to reconstruct, of which the others are parts. None names a file, so a client of the server
/// may set any of them.
void add_method(CLI::App& app, Options& options);
void add_reading(CLI::App& app, ReadingOptions& reading);
void add_stopping(CLI::App& app, Options& options);
void add_fourier(CLI::App& app, Options& options);

}  // namespace mrirecon
