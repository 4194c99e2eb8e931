#pragma once

#include "primitives/nufft/nufft.hpp"

namespace mrirecon {

Variant<Gridder> tiled_gridder_on_cpu();

/// Stores the interpolation matrix and its transpose, on any device.
Variant<Gridder> sparse_gridder();

Variant<Nufft> banded_nufft_on_cpu();

/// Pads the image and transforms the whole grid, on any device.
Variant<Nufft> nufft_by_fft();

}  // namespace mrirecon
