#pragma once

#include "primitives/algebra/linear_operator.hpp"
#include "primitives/toeplitz/toeplitz.hpp"

namespace mrirecon {

/// The phases D_l of a sum of convolutions.
class ToeplitzPhases : public Resource {
 public:
  /// [term][voxel], on the device.
  [[nodiscard]] virtual const Complex* data() const = 0;
};

/// What defines the sum over terms l of  D_l^H T_l D_l,  where each T_l is a convolution.
class ToeplitzKernels {
 public:
  ToeplitzKernels() = default;
  ToeplitzKernels(const ToeplitzKernels&) = delete;
  ToeplitzKernels& operator=(const ToeplitzKernels&) = delete;
  virtual ~ToeplitzKernels() = default;

  /// Gives a plan its kernels, from number `first` on.
  virtual void load(Toeplitz& plan, Index first) = 0;
  /// What that takes, for kernels on this grid.
  [[nodiscard]] virtual Footprint loading_footprint(const Shape& grid) const = 0;

  Shape shape{};
  Triple<Coupling> coupling{};
  Index terms = 1;
  Mixing mixing = Mixing::none;
  Index pairs_at_once = Toeplitz::Spec{}.pairs_at_once;
  /// Null for a single convolution. Kernels with phases are an approximation that may be indefinite.
  std::shared_ptr<ToeplitzPhases> phases;
  /// What `load` needs to have been prepared.
  std::vector<std::shared_ptr<Resource>> resources;
};

/// Applies the kernels to each volume of an array with the axes x, y, z and `channels`.
LinearOperator toeplitz_operator(Device& device, const std::shared_ptr<ToeplitzKernels>& kernels,
                                 const NamedAxis& channels);

/// S^H T S for kernels that mix the volumes along the slowest of some axes, which all have the same maps.
LinearOperator mixed_toeplitz_operator(Device& device, const std::shared_ptr<ToeplitzKernels>& kernels,
                                       const Complex* maps, Index channels, const Axes& volumes);

/// S^H T S as one plan, if `middle` is such an operator T. S multiplies a volume by each channel's map. The maps are a
/// device array [channel][voxel] that must outlive the result, whose domain is `volume`.
std::optional<LinearOperator> fuse_channel_maps(const LinearOperator& middle, const Complex* maps, const Axes& volume);

}  // namespace mrirecon
