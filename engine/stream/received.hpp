#pragma once

#include <memory>

#include "recon/scan/series.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

/// A readout that has arrived.
struct ReceivedReadout {
  /// In the order of arrival.
  Index number = 0;
  AcquisitionHeader header{};
  std::vector<float> trajectory = {};
  std::vector<Complex> samples = {};
  /// Whatever accounts for its memory.
  std::shared_ptr<void> charge = {};
  /// Whether it came with samples that are not finite.
  bool was_damaged = false;
};

using ReceivedReadouts = std::vector<std::shared_ptr<const ReceivedReadout>>;

/// Gives each sample that is not finite the mean of its neighbours, and marks the readout. Its own image is not to be
/// trusted after that, but later images can still calibrate from it.
void mend_samples(ReceivedReadout& readout);

/// Names a damaged readout and what it costs.
void warn_of_damage(const ReceivedReadout& readout, Journal& journal);

/// Whether damage to a readout costs an image. Noise and reference scans belong to none.
bool belongs_to_an_image(const AcquisitionHeader& readout);

/// Adds readouts to others, in the order of arrival and each once.
void merge_into(ReceivedReadouts& readouts, const ReceivedReadouts& more);

/// Some readouts of a stream as a scan. Its index is a copy, which may be changed.
class ReceivedScan final : public ScanSource {
 public:
  ReceivedScan(const ScanHeader& scan, const ReceivedReadouts& first);

  void append(const ReceivedReadouts& more);
  /// Keeps the header alone.
  void replace(const ReceivedReadouts& others);
  Acquisition fetch(Index i, ReadoutBuffer& /*buffer*/) override {
    return {index[i], readouts[i]->trajectory, readouts[i]->samples};
  }

  ReceivedReadouts readouts;
};

/// An image on its way to whoever sent the scan.
struct StreamedImage {
  Index series_number;
  const Series& series;
  ImageLabel label;
  std::span<const Complex> values;
};

}  // namespace mrirecon
