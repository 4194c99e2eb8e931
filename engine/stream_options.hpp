#pragma once

#include "engine/stream/scan_stream.hpp"
#include "engine/option.hpp"

namespace mrirecon {

/// As `apply_parameters`, with the options of the method and of a stream, whose pipeline may be `realtime`.
std::vector<std::string> parse_stream_parameters(Parameters parameters, StreamOptions& stream,
                                                 const DefineOptions& define_more);

}  // namespace mrirecon
