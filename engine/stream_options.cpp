#include "engine/stream_options.hpp"

#include "engine/method_options.hpp"

namespace mrirecon {

std::vector<std::string> parse_stream_parameters(Parameters parameters, StreamOptions& stream,
                                                 const DefineOptions& define_more) {
  stream.is_live = parameters["pipeline"] == "realtime";
  if (stream.is_live) parameters.erase("pipeline");
  std::vector<std::string> unknown = apply_parameters(parameters, [&](CLI::App& app) {
    add_method(app, stream.options);
    app.add_flag("--wait", stream.waits);
    add_number(app, "--window", stream.window, Index{1}, Index{64}, "");
    add_number(app, "--readouts-per-frame", stream.readouts_per_frame, Index{0}, Index{1} << 20, "");
    define_more(app);
  });
  if (auto& spokes = stream.options.reading.spokes_per_frame; spokes && stream.is_live)
    stream.readouts_per_frame = *std::exchange(spokes, {});
  return unknown;
}

}  // namespace mrirecon
