#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::penalty {

/// Over each image: y += strength * weights * x.
struct AddDiagonal {
  const float* weights;
  float strength;
  const Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    y[site.element] += x[site.element] * (strength * weights[site.voxel]);
  }
};

/// Over each image: x *= 1 + lambda.
struct UndoShrinkage {
  const float* lambdas;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    x[site.element] = x[site.element] * (1 + lambdas[site.channel]);
  }
};

/// Over each image: y += lambda D^H D x, where D takes the difference of each pair of neighbours.
struct AddRoughness {
  Shape shape;
  const float* lambdas;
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
    y[site.element] += sum * lambdas[site.channel];
  }
};

}  // namespace mrirecon::penalty
