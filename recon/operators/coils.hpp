#pragma once

#include "recon/operators/fourier_operator.hpp"

namespace mrirecon {

/// The sensitivities S, from an image (x, y, z) to what each coil sees of it (x, y, z, coil). With several sets of maps
/// the domain has the axis `set`, and a coil sees the sum of the sets' images. `maps` is a device array
/// [set][channel][voxel] that must outlive the operator.
LinearOperator coils(Device& device, const Shape& shape, const Complex* maps, Index channels, Index sets = 1);

}  // namespace mrirecon
