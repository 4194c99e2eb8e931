#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/base/curves.hpp"

namespace mrirecon {

/// The centre of k-space of one image, from a frame that pools its contrasts. That is a Cartesian contrast that fills
/// the centre by itself, or else the part of all that follows the usual curve in the span of `basis`. Without a
/// basis, all contrasts are alike.
Frame centre_of_pool(Device& host, const Frame& pooled, const Curves& basis);

}  // namespace mrirecon
