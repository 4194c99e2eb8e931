#pragma once

#include <algorithm>

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// Late gradients move a spoke with the unit direction n by S n, for a symmetric matrix S (Peters et al., Magn. Reson.
/// Med. 50:1, 2003).
struct GradientDelays {
  /// The rows of S, in cycles per millimetre.
  Triple<Vector> rows{};
  /// Eddy currents give that spoke the phase of this times n, in radians (Moussavi et al., Magn. Reson. Med. 71:308,
  /// 2014).
  Vector phase{};
  /// For spokes that start at the centre: how many samples late their gradient is.
  double late_samples = 0;

  /// The shift of a spoke from `first` to `last`. All three are in cycles per voxel.
  [[nodiscard]] Vector shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const;
  /// Its phase, in turns.
  [[nodiscard]] double turns(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const;
};

/// The place at a fractional sample of a readout, from a parabola through the nearest three of `stored(i)`. Before its
/// first sample a spoke runs straight on to the centre, and rests there.
template <class Stored>
Vector place_between(const Stored& stored, double sample, Index first, Index end) {
  if (end - first < 3) return stored(first);
  if (sample < static_cast<double>(first)) {
    const Vector stride = step(stored(first + 1), -1, stored(first));
    const double to_centre = dot(stored(first), stride) > 0 ? dot(stored(first), stride) / dot(stride, stride) : 0;
    return step(stored(first), std::max(sample - static_cast<double>(first), -to_centre), stride);
  }
  const Index middle = std::clamp<Index>(std::llround(sample), first + 1, end - 2);
  const double u = sample - static_cast<double>(middle);
  return step(step(step({}, 1 - u * u, stored(middle)), u * (u - 1) / 2, stored(middle - 1)), u * (u + 1) / 2,
              stored(middle + 1));
}

}  // namespace mrirecon
