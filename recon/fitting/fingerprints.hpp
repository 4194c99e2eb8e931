#pragma once

#include <optional>

#include "primitives/core/buffer.hpp"
#include "primitives/core/footprint.hpp"
#include "recon/base/curves.hpp"

namespace mrirecon {

/// FISP from full magnetisation: instant pulses of one phase, and one order of dephasing in each repetition.
struct Fisp {
  Schedule schedule;
  /// One for each pulse.
  std::vector<double> echo_times_ms;
  /// From a perfect inversion to the first pulse.
  std::optional<double> inversion_ms;
};

/// A grid of `steps` values of T1 from 50 ms to 5 s by as many of T2 from 5 ms to 3 s, evenly spaced in their
/// logarithms.
Dictionary simulate_dictionary(Device& device, const Fisp& sequence, Index steps);

/// Without the entries whose T2 exceeds their T1.
Curves possible_signals(const Dictionary& dictionary);

/// From images [coefficient][voxel] in an orthonormal basis to four maps: T1, T2, M0, and the share of the signal that
/// the match leaves beyond the noise. `noise` is the norm that one part of a voxel's coefficients has by noise alone.
/// All are 0 where the signal's norm is under three times that, or 5% of the tissue's.
Buffer<float> match_fingerprints(Device& device, const Dictionary& dictionary, const Curves& basis,
                                 const Buffer<Complex>& images, float noise);
Footprint matching_footprint(Index entries, const Curves& basis, Index size);

}  // namespace mrirecon
