#pragma once

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The centre of k-space of one image, from a frame that pools its contrasts. That is a Cartesian contrast that fills
/// the centre by itself, or else the part of all that follows a curve over them.
Frame centre_of_pool(Device& host, const Frame& pooled, std::span<const Complex> curve);

}  // namespace mrirecon
