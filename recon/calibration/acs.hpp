#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/base/volume.hpp"
#include "recon/operators/context.hpp"

namespace mrirecon {

/// Blocks of fully sampled Cartesian k-space around the echo, one volume for each channel, are what coil maps and
/// GRAPPA kernels are fitted to. Where a block lies in k-space does not matter: a shift is a phase ramp common to all
/// coils.

/// The block of a Cartesian frame, or nothing if that is too small to calibrate from.
std::optional<Volumes> central_block(const Frame& frame, Index most_samples, Index most_lines);

/// The block for coil maps, from an ACS of any sampling. Throws if its centre is too sparse.
Volumes acs_block(const Frame& acs, Context& context);

/// The block of a further frame, if it has a sound one of that shape.
std::optional<Volumes> companion_block(const Frame& frame, const Shape& shape, Context& context);

/// What either takes, for a frame of so many samples.
Footprint block_footprint(const Sampling& outline, Index samples, Index channels, Context& context);

/// The first block, and then what the others hold that it does not, as a few principal components. Any sum of blocks is
/// calibration data too, since all are seen by the same coils.
std::vector<Volumes> with_differences(const Volumes& reference, std::span<const Volumes> others);

/// At each voxel of the blocks' own low resolution: the largest brightness that any has, relative to its brightest
/// voxel.
std::vector<float> tissue_in(std::span<const Volumes> blocks);

/// Whether there is tissue where a calibration saw next to none, so that its maps do not hold there.
bool shows_new_tissue(std::span<const float> tissue, std::span<const float> calibrated);

}  // namespace mrirecon
