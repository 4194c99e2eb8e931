#pragma once

#include "primitives/nufft/gridder.hpp"

namespace mrirecon {

Variant<Gridder> tiled_gridder_on_cpu();

/// Stores the interpolation matrix and its transpose, on any device.
Variant<Gridder> sparse_gridder();

}  // namespace mrirecon
