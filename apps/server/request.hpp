#pragma once

#include "engine/stream_options.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon {

/// What a client wants done with its scan.
struct ClientRequest : StreamOptions {
  bool noise_only = false;
  /// Of integer pixels, or 0 for floats.
  int bits = 0;
  /// Whether real time skips to the newest frame.
  bool skips = false;
  std::vector<std::string> notices;
};

/// From words of the form NAME=VALUE.
Parameters parse_parameters(const std::vector<std::string>& words);

/// The JSON {"parameters": {...}}, and back. Text that is not a JSON object has none.
std::string format_parameters(const Parameters& parameters);
Parameters parameters_in(const std::string& text);

/// Those that a header's user parameters set.
Parameters parameters_of(const ScanHeader& header);

/// The config's name is weakest, and then come `defaults`, the header's user parameters and `given`. Throws for a value
/// that is not valid; a name that means nothing here gets a notice.
ClientRequest make_request(const std::string& config, const Parameters& defaults, const ScanHeader& header,
                           const Parameters& given);

}  // namespace mrirecon
