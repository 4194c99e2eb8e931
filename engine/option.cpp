#include "engine/option.hpp"

#include "primitives/core/error.hpp"
#include "engine/method_options.hpp"

namespace mrirecon {

bool NameOrder::operator()(const std::string& a, const std::string& b) const {
  const auto letters = [](std::string name) {
    std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
    return CLI::detail::to_lower(name);
  };
  return letters(a) < letters(b);
}

std::vector<std::string> apply_parameters(const Parameters& parameters, const DefineOptions& define) {
  CLI::App app;
  app.set_help_flag();
  define(app);
  std::vector<std::string> words;
  std::vector<std::string> unknown;
  Parameters flags;
  for (const CLI::Option* option : app.get_options()) flags[option->get_name()] = option->get_name();
  for (const auto& parameter : parameters) {
    const auto flag = flags.find(parameter.first);
    if (flag == flags.end()) {
      unknown.push_back(parameter.first);
    } else if (!parameter.second.empty()) {
      words.push_back(flag->second + "=" + parameter.second);
    }
  }
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Error("a parameter cannot serve: {:.300}", error.what());
  }
  return unknown;
}

}  // namespace mrirecon
