#pragma once

#include <cmath>
#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The "exponential of semicircle" gridding window (Barnett, Magland and af Klinteberg, SIAM J. Sci. Comput. 41:C479,
/// 2019), for a grid oversampled twice.
struct Window {
  static constexpr int min_width = 3;
  static constexpr int max_width = 8;

  /// In grid cells.
  int width;

  /// The narrowest window whose NUFFT has a relative error of at most `accuracy`.
  static Window for_accuracy(double accuracy);

  /// The value at a distance of `cells` from the centre.
  template <class Real>
  [[nodiscard]] MRIRECON_HD Real at(Real cells) const {
    const Real z = 2 * cells / static_cast<Real>(width);
    const Real beta = static_cast<Real>(2.3) * static_cast<Real>(width);
    return std::exp(beta * (std::sqrt(z * z < 1 ? 1 - z * z : 0) - 1));
  }

  /// The Fourier transform at a frequency in cycles per cell.
  [[nodiscard]] double transform(double frequency) const;

  /// For each voxel of an axis, the factor that undoes the window on a grid of this many cells.
  [[nodiscard]] std::vector<float> corrections(Index size, Index cells) const;
};

}  // namespace mrirecon
