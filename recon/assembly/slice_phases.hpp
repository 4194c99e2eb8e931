#pragma once

#include "recon/assembly/line_phase.hpp"

namespace mrirecon {

/// The phase with which each of some simultaneous slices enters each line of their sum, in turns.
struct SlicePhases {
  /// The lines from one blip to the next.
  Index step = 1;
  /// [slice][blip]: one period, from the blip of ky = 0 on.
  std::vector<std::vector<double>> blips;
  /// By slice, or none: the phase of its backward lines less that of its forward ones.
  std::vector<LinePhase> ghosts = {};
  /// By slice, or none: the fraction of a voxel by which its image is displaced along y while it is solved for, over
  /// the matrix. That makes the shifts between the slices whole voxels.
  std::vector<double> displacements = {};

  [[nodiscard]] Index slices() const { return std::ssize(blips); }

  [[nodiscard]] Index blip_of(Index ky) const {
    const Index period = step * std::ssize(blips.front());
    return (ky % period + period) % period / step;
  }

  [[nodiscard]] double without_ghost(Index slice, Index ky) const {
    return blips[slice][blip_of(ky)] + (displacements.empty() ? 0 : displacements[slice] * static_cast<double>(ky));
  }

  [[nodiscard]] LinePhase of(Index slice, Index ky, bool is_backward) const {
    const LinePhase ghost = ghosts.empty() ? LinePhase{} : ghosts[slice];
    return {without_ghost(slice, ky) + (is_backward ? ghost.offset : 0), ghost.slope / (is_backward ? 2 : -2)};
  }
};

}  // namespace mrirecon
