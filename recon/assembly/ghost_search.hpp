#pragma once

#include "recon/assembly/line_phase.hpp"

namespace mrirecon {

/// Judges the phase between the two directions of an EPI image from the image alone. A ghost fills the air, and brings
/// into a few neighbouring voxels the coils' view of another place. Both raise the determinant of those voxels'
/// products over the channels, so the cost is the mean of its logarithm. This holds under acceleration too.
class GhostCost {
 public:
  struct Line {
    std::span<const Complex> profile;
    /// In cycles per field of view.
    double ky;
    bool is_backward;
  };

  GhostCost(std::span<const Line> lines, Index width);

  /// How much the cost falls, for each voxel, once the backward lines are multiplied by this phase.
  [[nodiscard]] double gain(const LinePhase& ghost) const;

  /// The phase with the greatest gain, or none where that is so small that a clean image could show it.
  [[nodiscard]] LinePhase best() const;

 private:
  /// The cost of one column as a Fourier series in the phase, from its first harmonic on.
  struct Column {
    Index x;
    std::vector<std::complex<double>> harmonics;
  };

  [[nodiscard]] std::vector<std::complex<double>> harmonics_at(double slope) const;

  Index width_;
  Index channels_;
  std::vector<Column> columns_;
};

}  // namespace mrirecon
