#include "runs/parameters.hpp"

#include "primitives/core/error.hpp"
#include "runs/method_options.hpp"

namespace mrirecon {

std::vector<std::string> apply_parameters(const Parameters& parameters, const DefineOptions& define) {
  CLI::App app;
  app.set_help_flag();
  define(app);
  std::vector<std::string> words;
  std::vector<std::string> unknown;
  for (const auto& parameter : parameters) {
    const std::string option = "--" + parameter.first;
    if (app.get_option_no_throw(option) == nullptr) {
      unknown.push_back(parameter.first);
    } else if (!parameter.second.empty()) {
      words.push_back(option + "=" + parameter.second);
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
