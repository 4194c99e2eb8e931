#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace mrirecon {

/// Options by the names of the command line's flags, without the dashes.
using Parameters = std::map<std::string, std::string>;

using DefineOptions = std::function<void(CLI::App&)>;

/// Sets the options that `define` adds, and returns the names that are none of them. An empty value leaves the default.
/// Throws for a value that cannot serve.
std::vector<std::string> apply_parameters(const Parameters& parameters, const DefineOptions& define);

}  // namespace mrirecon
