#pragma once

#include "recon/scan/layout.hpp"

/// Coil maps are known only up to a phase in each voxel, and an image takes the opposite of whichever they are given.
namespace mrirecon {

/// The combination of stored channels that all slices of a scan take their phase from: the strongest sample at the
/// centre of the first image.
std::vector<Complex> phase_reference_of(ScanSource& source, const ScanLayout& layout);

/// Turns each voxel's map so that neighbours differ least, which leaves no point that the phase winds around. The whole
/// is then turned to give the reference a real mean. `maps` is [channel][voxel], with ESPIRiT's eigenvalue as one more
/// channel.
void smooth_map_phase(std::span<Complex> maps, const Shape& grid, std::span<const Complex> reference);

}  // namespace mrirecon
