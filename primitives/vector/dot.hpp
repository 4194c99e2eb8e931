#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/device.hpp"
#include "primitives/core/footprint.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Re(a^H b) of two device arrays, summed in double precision. It waits for the device, so it is not for inner loops.
double real_dot(Device& device, const Complex* a, const Complex* b, Index size);
Footprint dot_footprint(Index size);

}  // namespace mrirecon
