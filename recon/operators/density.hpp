#pragma once

#include "primitives/core/footprint.hpp"
#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The share of k-space that each sample of any trajectory stands for, by the iteration of Pipe and Menon (Magn. Reson.
/// Med. 41:179, 1999). The window spans about one Nyquist cell, so where k-space is undersampled a sample is not
/// credited with the gap around it.
Buffer<float> density_weights(Device& device, const Shape& shape, const Trajectory& points);
Footprint density_footprint(Device& device, const Shape& shape, Index samples);

/// How much of inner k-space a trajectory with those weights covers: 1 if it leaves no gaps. The weights are averaged
/// under a tent that ends at 0.6 of its reach along each axis, since the gaps that matter are where the signal is.
double inner_coverage(const Sampling& sampling, std::span<const float> weights);

}  // namespace mrirecon
