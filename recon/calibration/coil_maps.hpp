#pragma once

#include "recon/assembly/batch.hpp"
#include "recon/base/journal.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {

/// On the device.
struct CoilMaps {
  /// [set][channel][voxel]
  Buffer<Complex> sensitivities;
  /// [set][voxel]: from 0 where the calibration saw signal to 1 where it saw none. Null for maps that were not
  /// estimated.
  Buffer<float> background;
  /// Where an object folds over, a voxel holds tissue from two places, each with its own sensitivities.
  Index sets = 1;
  /// With two sets: the combination of channels that images take their phase from.
  Buffer<Complex> principal = {};
};

/// ESPIRiT (Uecker et al., Magn. Reson. Med. 71:990, 2014), with a root sum of squares of 1 in every voxel. A second
/// set fades to 0 where it is not needed. If `may_fold`, the calibration is searched for tissue that folds over: that
/// gives two sets by default, and a warning with one.
CoilMaps espirit_maps(Device& device, std::span<const Volumes> calibration, const Shape& shape,
                      std::optional<Index> sets, bool may_fold, Journal& journal);

/// One image for each frame from those of its sets, [frame][set][voxel]: their root sum of squares, with the phase that
/// one set would give.
Buffer<Complex> join_sets(Device& device, const CoilMaps& maps, Index size, Buffer<Complex> images);

/// The maps vary over a few cycles, so eigenvectors are found on this grid and interpolated.
Shape coarse_grid(const Shape& shape);

/// The maps that the user gave, ones for a single channel, or else ESPIRiT's.
CoilMaps coil_maps_for(Device& device, const Batch& batch, std::optional<Index> sets, Journal& journal);

}  // namespace mrirecon
