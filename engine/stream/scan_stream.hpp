#pragma once

#include "engine/job.hpp"
#include "engine/stream/cutter.hpp"

namespace mrirecon {

/// What is to be done with a stream.
struct StreamOptions {
  Options options;
  /// Whether to reconstruct only once the whole scan has come.
  bool waits = false;
  /// These three are for real time.
  bool is_live = false;
  Index window = 3;
  Index readouts_per_frame = 0;
};

/// What the reconstruction of a stream needs from its host.
struct StreamHost {
  Device& device;
  std::optional<FourierPlanner>& kept_plans;
  Journal& journal;
  /// The most that a job may take of the device's memory.
  double room_bytes;
  /// Waits until the host has that much memory, which stays reserved while the result lives. May throw.
  std::function<std::shared_ptr<void>(double bytes)> reserve;
  std::function<void(const StreamedImage&)> on_image;
  /// Called often, with the fraction done of the part in hand. It may throw, to stop the work.
  std::function<void(double)> on_progress;
};

/// Turns the parts of a stream into images.
class PartConsumer {
 public:
  PartConsumer() = default;
  PartConsumer(const PartConsumer&) = delete;
  PartConsumer& operator=(const PartConsumer&) = delete;
  virtual ~PartConsumer() = default;

  virtual void take(const Part& part, bool is_last) = 0;
};

Cutter cutter_for(const ScanHeader& header, const StreamOptions& stream);

/// One of the two below.
std::unique_ptr<PartConsumer> consumer_for(const ScanHeader& header, const StreamOptions& stream,
                                           const SideInputs& inputs, const StreamHost& host);

/// Runs a pipeline on each part. A part whose calibration is not whole yet waits for those that follow, and a slice's
/// calibration serves its later parts that bring none. The arguments must outlive the result.
std::unique_ptr<PartConsumer> reconstruct_parts(const ScanHeader& header, const Options& options,
                                                const SideInputs& inputs, const StreamHost& host);

/// Real time: each part is a frame of a LiveSolver, with a window of this many frames.
std::unique_ptr<PartConsumer> reconstruct_live(const ScanHeader& header, const Options& options, Index window,
                                               const SideInputs& inputs, const StreamHost& host);

}  // namespace mrirecon
