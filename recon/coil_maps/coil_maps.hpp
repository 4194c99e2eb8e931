#pragma once

#include "recon/assembly/work_unit.hpp"
#include "recon/journal.hpp"
#include "recon/volume.hpp"

namespace mrirecon {

/// On the device.
struct CoilMaps {
  /// [channel][voxel]
  Buffer<Complex> sensitivities;
  /// From 0 where the calibration saw signal to 1 where it saw none. Null for maps that were not estimated.
  Buffer<float> emptiness;
};

/// ESPIRiT (Uecker et al., Magn. Reson. Med. 71:990, 2014), with a root sum of squares of 1 in every voxel.
CoilMaps espirit_maps(Device& device, std::span<const Volumes> calibration, const Shape& shape, Journal& journal);

/// The maps vary over a few cycles, so eigenvectors are found on this grid and interpolated.
Shape coarse_grid(const Shape& shape);

/// The maps that the user gave, ones for a single channel, or else ESPIRiT's.
CoilMaps coil_maps_for(Device& device, const WorkUnit& unit, Journal& journal);

}  // namespace mrirecon
