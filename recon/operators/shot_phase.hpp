#pragma once

#include "primitives/algebra/linear_operator.hpp"

namespace mrirecon {

/// A complex factor for each voxel of an image, on the device. It starts as ones, and may be changed at any time once
/// it is prepared.
class VoxelFactors final : public Resource {
 public:
  VoxelFactors(Device& device, Index size) : device_(device), size_(size) {}

  [[nodiscard]] Footprint footprint() const override { return held<Complex>(size_); }
  [[nodiscard]] Complex* data() { return values_.data(); }

 private:
  void build() override;

  Device& device_;
  Index size_;
  Buffer<Complex> values_;
};

/// From an image to what one shot sees of it: motion during the diffusion gradients leaves each shot a phase of its
/// own.
LinearOperator shot_phase(Device& device, const Axes& image, const std::shared_ptr<VoxelFactors>& phase);

}  // namespace mrirecon
