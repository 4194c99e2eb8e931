#include "engine/stream_options.hpp"

#include "engine/method_options.hpp"
#include "pipelines/pipeline.hpp"

namespace mrirecon {

bool StreamOptions::is_real_time() const {
  const Pipeline* pipeline = find_pipeline(options.pipeline);
  return pipeline != nullptr && pipeline->is_real_time;
}

OptionTable stream_options(StreamOptions& stream) {
  return method_options(stream.options) +
         OptionTable{flag_option("wait", stream.waits, "Reconstruct only once the scan has ended"),
                     number_option("readouts-per-frame", stream.readouts_per_frame, Index{0}, Index{1} << 20,
                                   "The readouts in a frame of realtime; with 0 a frame is a repetition")};
}

std::vector<std::string> parse_stream_parameters(const Parameters& parameters, StreamOptions& stream,
                                                 const OptionTable& more) {
  std::vector<std::string> unknown = apply_parameters(parameters, stream_options(stream) + more);
  if (auto& spokes = stream.options.reading.spokes_per_frame; spokes && stream.is_real_time())
    stream.readouts_per_frame = *std::exchange(spokes, {});
  return unknown;
}

}  // namespace mrirecon
