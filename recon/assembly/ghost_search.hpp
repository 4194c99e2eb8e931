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

  /// The phase with the greatest gain, or none where that is so small that a clean image could show it. In a single
  /// shot, half a turn more gains as much and moves the image by half its field of view, so the smaller phase is taken.
  [[nodiscard]] LinePhase best() const;

  /// Whether this phase is large, and leaves the object across the border with air in the middle. The opposite phase
  /// may then be the true one, but legs or a trunk between surface coils look the same.
  [[nodiscard]] bool may_be_displaced(const LinePhase& ghost) const;

 private:
  /// The cost of one column as a Fourier series in the phase, from its first harmonic on.
  struct Column {
    Index x;
    std::vector<std::complex<double>> harmonics;
    /// For each voxel along y, from the middle: the power of the two directions' images, and their product.
    std::vector<double> powers;
    std::vector<std::complex<double>> products;
  };

  [[nodiscard]] std::vector<std::complex<double>> harmonics_at(double slope) const;
  [[nodiscard]] LinePhase best_within_quarter_of(double offset) const;

  Index width_;
  Index channels_;
  /// Whether neighbours in k-space run in opposite directions, as in a single shot.
  bool alternates_ = false;
  bool skips_lines_ = false;
  std::vector<Column> columns_;
};

}  // namespace mrirecon
