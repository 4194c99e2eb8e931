#pragma once

#include "recon/assembly/slice_phases.hpp"
#include "recon/operators/fourier_operator.hpp"

namespace mrirecon {

/// From the samples that some simultaneous slices would each give alone (sample, coil, slice) to those of their sum
/// (sample, coil), in which each line of each slice has its phase. The sampling is Cartesian, or an outline.
LinearOperator slice_sum(Device& device, const Sampling& sampling, const SlicePhases& phases, Index channels);

}  // namespace mrirecon
