#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// Samples of spokes around the centre of k-space, in cycles per field of view.
struct SpokeCentres {
  Index channels = 0;
  std::vector<Vector> points;
  /// Of each sample's spoke.
  std::vector<Vector> directions;
  /// [point][channel]
  std::vector<Complex> samples;
  /// Of each sample's contrast among those of all spokes, from -1 to 1. The signal changes smoothly along it.
  std::vector<double> stages;
};

/// The real and imaginary parts of the strongest combinations of channels, as columns. Empty if they are not finite.
Eigen::MatrixXd strongest_channels(const SpokeCentres& centres);

/// The rows of the symmetric matrix S for which the samples, moved by S times their direction, best fit one smooth
/// k-space. Nothing if S is too small to matter, or explains little.
std::optional<Triple<Vector>> fit_delays(const SpokeCentres& centres);

}  // namespace mrirecon
