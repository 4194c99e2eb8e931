#pragma once

#include <map>
#include <set>

#include "engine/stream/received.hpp"
#include "recon/scan/scope.hpp"

namespace mrirecon {

/// Readouts whose images are complete, with those that serve them.
struct Part {
  ReceivedReadouts readouts;
  /// All of the scan's so far.
  ReceivedReadouts noise = {};
  /// Likewise the references that any slice may be calibrated from.
  ReceivedReadouts shared_references = {};
};

/// Cuts a stream into parts, each one repetition of one slice. A stream cannot be looked ahead in, so a part is taken
/// to be complete once it has reached the header's last average, contrast, phase and set, and
///
/// - it is not a volume, and a readout is flagged last in its slice or repetition, or
/// - it has as many imaging readouts as the slice's longest part, or more, and then as the header's limits, or
/// - the slice goes on to a later repetition.
///
/// If its earlier lines were followed by readouts that serve them, it waits for those of its last line too.
///
/// A line that comes late for a slice's last part opens that again, and from then on only the third sign is trusted.
/// One that comes later still is an error.
class Cutter {
 public:
  enum class Mode {
    by_repetition,
    /// Everything is one part, at the end.
    whole,
    /// As by repetition, but a line that comes late is dropped, and one that comes again begins the next frame.
    real_time
  };

  /// If `readouts_each` is not 0, a part is instead that many imaging readouts of a slice, and gets the next repetition
  /// number.
  Cutter(const EncodingSpace& space, ScopeOf scope_of, Mode mode, Index readouts_each = 0)
      : limits_(space.limits),
        is_volume_(space.limits.partition > 1 || space.encoded.matrix.z > 2),
        scope_of_(std::move(scope_of)),
        mode_(mode),
        readouts_each_(readouts_each) {}

  /// Returns the parts that this readout completes.
  std::vector<Part> add(ReceivedReadout readout);
  /// What is left, as one part.
  Part finish();

 private:
  struct Open {
    ReceivedReadouts readouts;
    Index imaging = 0;
    bool has_last_counters = false;
    /// Whether some of its lines were followed by readouts that serve them.
    bool has_followers = false;
  };
  struct Slice {
    std::map<std::uint16_t, Open> open;
    std::set<std::uint16_t> done;
    std::uint16_t last_repetition = 0;
    Open last;
    Index imaging = 0;
    /// The imaging readouts of its longest part.
    Index longest = 0;
  };

  [[nodiscard]] bool is_straggler(const Slice& slice, const AcquisitionHeader& readout) const;
  void add_follower(ReceivedReadout readout);
  Open& open_for(Slice& slice, const AcquisitionHeader& readout);
  [[nodiscard]] bool looks_complete(const Slice& slice, const Open& open, const AcquisitionHeader& readout) const;
  Part cut(Slice& slice, std::uint16_t repetition);

  CounterLimits limits_;
  bool is_volume_;
  ScopeOf scope_of_;
  Mode mode_;
  Index readouts_each_;
  bool trusts_hints_ = true;
  Index arrived_ = 0;
  /// The slice and repetition of a part that is complete but for the readouts that follow its last line.
  std::optional<std::pair<std::uint16_t, std::uint16_t>> almost_complete_;
  ReceivedReadouts noise_;
  ReceivedReadouts shared_references_;
  std::map<std::uint16_t, Slice> slices_;
};

}  // namespace mrirecon
