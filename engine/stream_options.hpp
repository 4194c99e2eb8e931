#pragma once

#include "engine/option.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

/// What is to be done with a stream.
struct StreamOptions {
  Options options;
  /// Whether to reconstruct only once the whole scan has come.
  bool waits = false;
  /// In real time, a frame is this many readouts. With 0 it is a repetition.
  Index readouts_per_frame = 0;

  [[nodiscard]] bool is_real_time() const;
};

/// The options of the method, and those of a stream.
OptionTable stream_options(StreamOptions& stream);

/// As `apply_parameters`, with those options beside those in `more`.
std::vector<std::string> parse_stream_parameters(const Parameters& parameters, StreamOptions& stream,
                                                 const OptionTable& more);

}  // namespace mrirecon
