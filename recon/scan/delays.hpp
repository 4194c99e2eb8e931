#pragma once

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// Late gradients move a spoke with the unit direction n by S n, for a symmetric matrix S (Peters et al., Magn. Reson.
/// Med. 50:1, 2003).
struct GradientDelays {
  /// The rows of S, in cycles per millimetre.
  Triple<Vector> rows{};

  /// The shift of a spoke from `first` to `last`. All three are in cycles per voxel.
  [[nodiscard]] Vector shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const;
};

}  // namespace mrirecon
