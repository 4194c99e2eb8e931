#pragma once

#include <memory>

#include "recon/scan/source.hpp"
#include "recon/series.hpp"

namespace mrirecon {

/// A readout that has arrived.
struct HeldReadout {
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

using Held = std::vector<std::shared_ptr<const HeldReadout>>;

/// Gives each sample that is not finite the mean of its neighbours, and marks the readout. Its own image is not to be
/// trusted after that, but later images can still calibrate from it.
void mend_samples(HeldReadout& readout);

/// Names a damaged readout and what it costs.
void warn_of_damage(const HeldReadout& readout, Journal& journal);

/// Whether damage to a readout costs an image. Noise and reference scans belong to none.
bool belongs_to_an_image(const AcquisitionHeader& readout);

/// Adds readouts to others, in the order of arrival and each once.
void merge_into(Held& held, const Held& more);

/// Whether a readout has turned from an earlier one, or moved by more than that.
bool has_moved(const AcquisitionHeader& from, const AcquisitionHeader& to, double distance_mm);

/// Some readouts of a stream as a scan. Its index is a copy, which may be changed.
class HeldSource final : public ScanSource {
 public:
  HeldSource(const ScanHeader& scan, const Held& readouts);

  void append(const Held& readouts);
  Acquisition fetch(Index i, ReadoutRoom& /*room*/) override {
    return {index[i], held[i]->trajectory, held[i]->samples};
  }

  Held held;
};

/// An image on its way to whoever sent the scan.
struct StreamedImage {
  Index series_number;
  const Series& series;
  ImageLabel label;
  std::span<const Complex> values;
};

}  // namespace mrirecon
