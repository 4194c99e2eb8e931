#pragma once

#include <mutex>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Fetches the readouts of one frame, checked for samples that are not finite and freed of spikes.
class FrameReader {
 public:
  /// What a thread needs for the readout in hand.
  struct Scratch {
    ReadoutBuffer buffer;
    std::vector<float> powers;
    std::vector<Complex> mended;
  };

  /// `weights` has one for each readout, or none for ones. All that the arguments refer to must outlive this.
  FrameReader(ScanSource& scan, const ScanLayout& scan_layout, const Readouts& frame,
              std::span<const float> weights = {})
      : source(scan), layout(scan_layout), readouts(frame), shares(weights) {}

  /// The result lasts until the scratch is used again. Several threads may fetch at once.
  Acquisition fetch(Index readout, Scratch& scratch);

  /// The readouts that had spikes. No fetch may be under way.
  [[nodiscard]] const Readouts& spiked() const { return spiked_; }

  ScanSource& source;
  const ScanLayout& layout;
  const Readouts& readouts;
  std::span<const float> shares;

 private:
  std::mutex mutex_;
  Readouts spiked_;
};

}  // namespace mrirecon
