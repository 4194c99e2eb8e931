#pragma once

#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Complex volumes of one shape on the host, one after another.
struct Volumes {
  Shape shape{};
  Index count = 0;
  std::vector<Complex> values;
};

/// Crops or pads each volume about its centre, which is index floor(N / 2), and multiplies by `gain`.
std::vector<Complex> resize_about_centre(std::span<const Complex> values, const Shape& from, const Shape& to,
                                         float gain = 1);

}  // namespace mrirecon
