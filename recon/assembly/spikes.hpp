#pragma once

#include "recon/scan/layout.hpp"

/// A spark or a loose contact leaves a sample or two far above all that lie near it in k-space.
namespace mrirecon {

struct Spike {
  /// Its samples, numbered as they are stored.
  Index first;
  Index end;
  float power;
  /// The greatest power just outside it.
  float surround;
};

/// Sets `powers` to that of each kept sample, summed over the channels. Returns whether they are all finite.
bool sample_powers(const Acquisition& readout, std::vector<float>& powers);

/// The runs of up to `widest` samples that dwarf those beside them. `first_sample` is the number of the first power.
std::vector<Spike> find_peaks(std::span<const float> powers, Index first_sample, Index widest);

/// Whether a peak could be the echo itself, or one that a periodic object gives. Those show in the neighbouring
/// readouts of the frame too, or on the opposite side of k-space.
bool belongs_to_object(const Spike& peak, const Acquisition& readout, Index number, ScanSource& source,
                       const ScanLayout& layout, const Readouts& frame);

/// Puts a straight line in the place of a spike, in samples [channel][sample].
void bridge(const Spike& spike, const AcquisitionHeader& header, std::span<Complex> samples);

}  // namespace mrirecon
