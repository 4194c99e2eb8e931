#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "recon/scan/delays.hpp"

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

/// The delays, in cycles per field of view, and the phase under which the samples best fit one smooth k-space. Nothing
/// if they are too small to matter, or explain little.
std::optional<GradientDelays> fit_delays(const SpokeCentres& centres);

}  // namespace mrirecon
