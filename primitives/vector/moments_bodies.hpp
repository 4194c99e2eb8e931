#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::vector {

/// The sums of |value|^2 and of |value|^4.
struct Moments {
  double second;
  double fourth;
};

/// For each item, each site sums `count` values, `step` apart, from element `site.x * start` on.
struct PartialMoments {
  const Complex* values;
  Index size;
  Index start;
  Index step;
  Index count;
  Moments* parts;

  MRIRECON_HD void operator()(const Site& site) const {
    Moments sums{0, 0};
    for (Index n = 0, i = site.x * start; n < count && i < size; ++n, i += step) {
      const double square = power(values[site.channel * size + i]);
      sums = {sums.second + square, sums.fourth + square * square};
    }
    parts[site.element] = sums;
  }
};

}  // namespace mrirecon::vector
