#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "recon/assembly/aliases.hpp"

namespace mrirecon {

/// Voxels that fold onto one another and onto no others, by whole rows along x.
struct Folding {
  Index width;
  Index members;
  /// [group][member]: the voxel at which each row begins. It is empty in an outline.
  std::vector<std::int32_t> starts;
  /// [member][member], or [member][member][x]: F^H W F between them, which is the same for all groups.
  std::vector<Complex> coupling;

  static Folding of(const Aliases& aliases, const Shape& shape);
};

/// The diagonal that a penalty adds to the normal equations, or the nearest to it that there is.
struct DiagonalPenalty {
  /// A device array [voxel], or null, and its factor.
  const float* by_voxel;
  float weight;
  std::vector<float> by_frame;

  [[nodiscard]] DiagonalPenalty of_frame(Index frame) const { return {by_voxel, weight, {by_frame[frame]}}; }
};

/// The normal form of SENSE under such a folding is a small matrix for each group of voxels. It is formed once, and
/// then costs neither transforms nor channels.
class Unfolding : public std::enable_shared_from_this<Unfolding>, public Resource {
 public:
  /// `maps` is a device array [channel][voxel] that outlives this, and `image` the axes of one frame.
  Unfolding(Device& device, Folding folding, Axes image, const Complex* maps, Index channels);

  [[nodiscard]] Footprint footprint() const override;

  /// These act on several frames, along the axis `frame`, or on one without that axis where `frames` is 0.
  LinearOperator normal(Index frames);
  /// P, for which P P^H is the inverse of the normal form plus the penalty.
  LinearOperator inverse_factor(const DiagonalPenalty& penalty, Index frames);

 private:
  class Normal;
  class Factors;
  class Inverse;

  void build() override;
  [[nodiscard]] Shape sites() const;

  Device& device_;
  Folding folding_;
  Axes image_;
  const Complex* maps_;
  Index channels_;
  Buffer<std::int32_t> starts_;
  Buffer<Complex> blocks_;
};

/// Keeps the samples (sample, coil) of the lattice's lines, and clears those of all others.
LinearOperator lattice_lines(Device& device, const Sampling& sampling, const Aliases& aliases, Index channels);

}  // namespace mrirecon
