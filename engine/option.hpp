#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace CLI {
class App;
}  // namespace CLI

namespace mrirecon {

/// Orders names whatever their case and separators. Open Recon allows only letters and digits, as in virtualCoils.
struct NameOrder {
  bool operator()(const std::string& a, const std::string& b) const;
};

/// Options by the names of the command line's flags.
using Parameters = std::map<std::string, std::string, NameOrder>;

using DefineOptions = std::function<void(CLI::App&)>;

/// Sets the options that `define` adds, and returns the names that are none of them. An empty value leaves the default.
/// Throws for a value that cannot serve.
std::vector<std::string> apply_parameters(const Parameters& parameters, const DefineOptions& define);

}  // namespace mrirecon
