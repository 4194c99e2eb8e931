#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/assembly/slice_phases.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// What the headers tell of the blips, or the RF phases, that shift simultaneous slices against each other.
struct BlipDescription {
  /// Along the slice direction: of each slice and of the readouts' position, from the isocentre.
  std::vector<double> slices_mm;
  double position_mm;
  /// The blips after which kz repeats, and its step. Either is 0 where it is not stated.
  Index period;
  double kz_step_per_mm;
  /// The lines from one blip to the next: in the image, and then within a shot if that differs.
  std::vector<Index> steps;
  /// Gradients count their phase from the isocentre unless the sequence corrects it, and RF pulses from the slice.
  bool are_gradients;
  BlipOrigin wanted;
};

BlipDescription describe_blips(const ScanSource& source, const ScanLayout& layout, Index slice, const Readouts& image);

/// Finds the convention under which the single-band references explain an image of their sum, or else fits a phase to
/// each blip of a period. Each reference may be multiplied by any smooth image, so its contrast does not matter.
SlicePhases fit_blips(const Frame& collapsed, std::span<const Frame> references, const BlipDescription& stated,
                      Journal& journal);

}  // namespace mrirecon
