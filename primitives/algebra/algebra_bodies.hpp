#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::algebra {

/// Over each item: to = gain * weights * from, or that added to `to`. Every item has the same weights.
template <bool Add>
struct MultiplyByWeights {
  const float* weights;
  float gain;
  const Complex* from;
  Complex* to;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex product = from[site.element] * (gain * weights[site.voxel]);
    to[site.element] = Add ? to[site.element] + product : product;
  }
};

/// Over each item: y += strengths[item] D^H D x, where D takes the difference of each pair of neighbours.
struct AddRoughness {
  Shape shape;
  const float* strengths;
  const Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    const Shape at{site.x, site.y, site.z};
    const Shape stride{1, shape.x, shape.x * shape.y};
    Complex sum{0, 0};
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] > 0) sum += x[site.element] - x[site.element - stride[axis]];
      if (at[axis] + 1 < shape[axis]) sum += x[site.element] - x[site.element + stride[axis]];
    }
    y[site.element] += sum * strengths[site.channel];
  }
};

}  // namespace mrirecon::algebra
