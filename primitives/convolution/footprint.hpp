#pragma once

#include "primitives/convolution/convolution.hpp"

namespace mrirecon {

/// What `plan_convolution` takes.
Footprint convolution_footprint(Device& device, const Convolution::Spec& spec);

}  // namespace mrirecon
