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

struct MultiplyByFactor {
  Complex factor;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const { values[site.element] = values[site.element] * factor; }
};

/// Over each item: y = strengths[item] (D^H D + shift) x, or that added to y. D takes the difference of each pair of
/// neighbours, whose square counts with the weight of its axis.
struct Roughness {
  Shape shape;
  const float* strengths;
  Triple<float> weights;
  float shift;
  bool adds;
  const Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    const Shape at{site.x, site.y, site.z};
    const Shape stride{1, shape.x, shape.x * shape.y};
    const Complex own = x[site.element];
    Complex sum = own * shift;
    for (int axis = 0; axis < 3; ++axis) {
      const Complex before = x[site.element - (at[axis] > 0 ? stride[axis] : 0)];
      const Complex after = x[site.element + (at[axis] + 1 < shape[axis] ? stride[axis] : 0)];
      sum += ((own - before) + (own - after)) * weights[axis];
    }
    sum = sum * strengths[site.channel];
    y[site.element] = adds ? y[site.element] + sum : sum;
  }
};

}  // namespace mrirecon::algebra
