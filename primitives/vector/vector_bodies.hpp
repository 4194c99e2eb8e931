#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::vector {

/// Each site sums `count` products, `step` apart, from element `site.x * start` on.
struct PartialDot {
  const Complex* a;
  const Complex* b;
  Index size;
  Index start;
  Index step;
  Index count;
  double* parts;

  MRIRECON_HD void operator()(const Site& site) const {
    double sum = 0;
    for (Index n = 0, i = site.x * start; n < count && i < size; ++n, i += step) sum += times_conj(a[i], b[i]).re;
    parts[site.x] = sum;
  }
};

/// Multiplies every channel by the same real weights.
struct Weigh {
  Complex* values;
  const float* weights;

  MRIRECON_HD void operator()(const Site& site) const {
    values[site.element] = values[site.element] * weights[site.voxel];
  }
};

struct Scale {
  Complex* values;
  float gain;

  MRIRECON_HD void operator()(const Site& site) const { values[site.element] = values[site.element] * gain; }
};

struct Fill {
  Complex value;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const { values[site.element] = value; }
};

struct RealPart {
  const Complex* values;
  float* parts;
  float gain = 1;

  MRIRECON_HD void operator()(const Site& site) const { parts[site.element] = values[site.element].re * gain; }
};

/// to = a * keep + b * take. `to` may be either.
template <class T>
struct Blend {
  const T* a;
  float keep;
  const T* b;
  float take;
  T* to;

  MRIRECON_HD void operator()(const Site& site) const {
    to[site.element] = a[site.element] * keep + b[site.element] * take;
  }
};

}  // namespace mrirecon::vector
