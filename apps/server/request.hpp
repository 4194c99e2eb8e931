#pragma once

#include <map>

#include "recon/scan/header.hpp"

namespace mrirecon {

using Parameters = std::map<std::string, std::string>;

/// What a client wants done with its scan.
struct Request {
  enum class Kind { images, live, noise_only };

  Kind kind = Kind::images;
  Options options;
  /// Whether to reconstruct only once the whole scan has come.
  bool waits = false;
  /// Of integer pixels, or 0 for floats.
  int bits = 0;
  /// These three are for real time.
  Index window = 3;
  Index readouts_per_frame = 0;
  bool skips = false;
  std::vector<std::string> notices;
};

/// From words of the form NAME=VALUE.
Parameters parse_parameters(const std::vector<std::string>& words);

/// The JSON {"parameters": {...}}, and back. Text that is not a JSON object has none.
std::string format_parameters(const Parameters& parameters);
Parameters parameters_in(const std::string& text);

/// The config's name is weakest, and then come `defaults`, the header's user parameters and `given`. Throws for a value
/// that cannot serve; a name that means nothing here gets a notice.
Request make_request(const std::string& config, const Parameters& defaults, const ScanHeader& header,
                     const Parameters& given);

}  // namespace mrirecon
