#pragma once

#include <functional>

#include "primitives/core/footprint.hpp"
#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// Convolves values at the samples with the window of the density weights.
struct LocalDensity {
  /// The two device arrays may be the same.
  std::function<void(const Complex* in, Complex* out)> smooth;
  /// What that makes of weights that leave no gaps.
  float uniform;
};

/// Changes the real parts of weights that have been found. Those of a thin slab come in several copies.
using DensityRefinement = std::function<void(const LocalDensity&, Buffer<Complex>& weights)>;

/// What a refinement takes: its convolutions, its tables, and its bytes for each weight beyond one complex number.
struct RefinementCost {
  Index convolutions = 0;
  Footprint tables = {};
  Index bytes_each = 0;
};

/// The share of k-space that each sample of any trajectory stands for, by the iteration of Pipe and Menon (Magn. Reson.
/// Med. 41:179, 1999). The window spans about one Nyquist cell, so where k-space is undersampled a sample is not
/// credited with the gap around it.
Buffer<float> density_weights(Device& device, const Shape& shape, const Trajectory& points,
                              const DensityRefinement& refine = {});
Footprint density_footprint(Device& device, const Shape& shape, Index samples, const RefinementCost& refinement = {});

/// How much of inner k-space a trajectory with those weights covers: 1 if it leaves no gaps. The weights are averaged
/// under a tent that ends at 0.6 of its reach along each axis, since the gaps that matter are where the signal is.
double inner_coverage(const Sampling& sampling, std::span<const float> weights);

}  // namespace mrirecon
