#pragma once

#include "engine/driver.hpp"
#include "engine/stream/cutter.hpp"
#include "engine/stream_options.hpp"

namespace mrirecon {

/// What the reconstruction of a stream needs from its host.
struct StreamHost {
  Engine& engine;
  Journal& journal;
  /// The most that the scan may take of the device's memory.
  double budget_bytes;
  /// Waits until the host has that much memory, which stays reserved while the result lives. May throw.
  std::function<std::shared_ptr<void>(double bytes)> reserve;
  std::function<void(const StreamedImage&)> on_image;
  /// Called often, with the fraction done of the part in hand. It may throw, to stop the work.
  std::function<void(double)> on_progress;
};

/// `has_coil_maps` makes it wait for the whole scan: their file has the maps of all slices, in an order that is known
/// only once those have come.
Cutter cutter_for(const ScanHeader& header, const StreamOptions& stream, bool has_coil_maps = false);

/// Turns the parts of a stream into the images that a file of it would give. Each part is planned as a file, together
/// with the earlier repetitions that its slice is calibrated from, and only its own images are made. A part whose
/// calibration is not complete waits for those that follow.
class ScanStream {
 public:
  /// The header and the inputs must outlive this, as must what the host refers to.
  ScanStream(const ScanHeader& header, Options options, const SideInputs& inputs, StreamHost host);

  void take(const Part& part, bool is_last);

 private:
  /// A real-time slice is planned once, on its first frame.
  struct Settled {
    std::unique_ptr<ReceivedScan> source;
    Job job;
    Fit fit;
    std::shared_ptr<void> reserved;
  };

  struct SliceState {
    ReceivedReadouts waiting;
    Index parts_waiting = 0;
    /// The repetitions that it is calibrated from, the last navigators that came, and the first, from which drift is
    /// measured.
    ReceivedReadouts reference;
    ReceivedReadouts navigators;
    ReceivedReadouts first_navigators;
    /// The calibration that its last images had.
    std::optional<FrameKey> calibrated;
    /// How many readouts each image of the last part had.
    std::map<FrameKey, std::size_t> sent;
    std::optional<Settled> settled;
  };

  using ImageSet = std::set<std::pair<std::uint16_t, FrameKey>>;

  bool run(const std::vector<SliceState*>& slices, const ReceivedReadouts& noise, bool may_wait);
  void run_frames(SliceState& slice, const ReceivedReadouts& noise);
  void finish(const ReceivedReadouts& noise);
  Fit fit_job(Job& job, double budget_bytes) const;
  ImageSet withheld(const ReceivedScan& source, const Job& job);
  void solve(ReceivedScan& source, const Job& job, const Fit& fit, const SideInputs& inputs, const ImageSet& unwanted,
             Journal& notes);
  [[nodiscard]] SideInputs inputs_with(const ReceivedReadouts& noise) const;
  [[nodiscard]] double host_bytes(const Fit& fit) const;

  const ScanHeader& header_;
  Options options_;
  const SideInputs& inputs_;
  StreamHost host_;
  bool is_real_time_;
  std::map<std::uint16_t, SliceState> slices_;
  EarlierParts earlier_;
  ReceivedReadouts shared_references_;
  Census census_;
  KeptCalibrations calibrations_;
  /// What the job in hand has reserved, and what the real-time slices take of the budget.
  std::shared_ptr<void> reserved_;
  double settled_bytes_ = 0;
  bool has_sent_ = false;
  bool has_ended_ = false;
};

}  // namespace mrirecon
