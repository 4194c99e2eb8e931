#pragma once

#include "recon/imaging/method.hpp"
#include "recon/operators/shot_phase.hpp"

namespace mrirecon {

/// The phases of the shots that a batch's frames keep apart, relative to each frame's first shot. They are estimated
/// from the data: first from an image of each shot alone, as in MUSE (Chen et al., NeuroImage 72:41, 2013), or from its
/// navigator, and then by Gauss-Newton steps in turn with the image of all.
class ShotPhases {
 public:
  /// The planner has planned the task's frames.
  explicit ShotPhases(const Task& task);

  [[nodiscard]] LinearOperator of(Index frame, Index shot) const;

  /// The same imaging, if its first run begins by estimating the phases. Noise replicas keep them.
  [[nodiscard]] Imaging estimated_before(Imaging imaging) const;

 private:
  Task task_;
  /// [frame][shot]
  std::vector<std::vector<std::shared_ptr<VoxelFactors>>> phases_;
};

}  // namespace mrirecon
