#pragma once

#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The phase of an image in turns, without jumps between neighbours; NaN where the image is 0 or a mere speck. Each
/// connected region is grown along its surest steps first, and is then moved by whole turns to bring its weighted mean
/// nearest to 0.
std::vector<float> unwrap_phase(std::span<const Complex> image, const Shape& shape);

}  // namespace mrirecon
