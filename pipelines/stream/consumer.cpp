#include "pipelines/stream/consumer.hpp"

namespace mrirecon {

Cutter cutter_for(const ScanHeader& header, const StreamOptions& stream) {
  using enum Cutter::Mode;
  const EncodingSpace& space = header.encodings.front();
  if (stream.is_live) return {space, live, stream.readouts_per_frame};
  return {space, stream.waits || needs_whole_scan(stream.options) ? whole : by_repetition, 0};
}

std::unique_ptr<PartConsumer> consumer_for(const ScanHeader& header, const StreamOptions& stream,
                                           const SideInputs& inputs, const StreamHost& host) {
  return stream.is_live ? reconstruct_live(header, stream.options, stream.window, inputs, host)
                        : reconstruct_parts(header, stream.options, inputs, host);
}

}  // namespace mrirecon
