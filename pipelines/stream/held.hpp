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
};

using Held = std::vector<std::shared_ptr<const HeldReadout>>;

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
