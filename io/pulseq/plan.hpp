#pragma once

#include "io/pulseq/phases.hpp"
#include "recon/scan/habits.hpp"

namespace mrirecon::pulseq {

/// A sequence as the readouts of MRD, and a header that describes them.
struct Plan {
  /// `header` is the scan's own, whose encoding and timing are replaced. The habits are those of its converter.
  Plan(Playback played, ScanHeader& header, const Habits& habits);

  /// Completes a copy of the header that the scanner gave a readout's first sample.
  void describe(Index number, AcquisitionHeader& header) const;

  /// Fills in a readout's trajectory, and frees its samples of the phases that the sequence gave them.
  void finish(Index number, ReadoutBuffer& buffer) const;

  Playback playback;
  Sampling sampling;
  std::vector<Readout> readouts;
  Warnings warnings;

 private:
  void describe_encoding(ScanHeader& header);
  [[nodiscard]] Vector centre_m(const Window& window) const;

  SamplePhases phases_;
  /// By readout: the dephasing time that its times count from.
  std::vector<double> time_origins_;
  Index reversal_offset_;
  std::uint16_t columns_ = 0;
};

}  // namespace mrirecon::pulseq
