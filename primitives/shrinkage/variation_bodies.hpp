#pragma once

#include "primitives/core/site.hpp"
#include "primitives/shrinkage/shrinkage.hpp"

namespace mrirecon::shrinkage {

/// The dual of the differences D along `Axes` axes. It is [axis][item][voxel], at most 1 long in each voxel, and 0
/// where an axis ends.
template <int Axes>
struct Dual {
  Shape shape;
  int axes[Axes];
  Index strides[Axes];
  Index elements;
  Complex* values;
  Thresholds thresholds;
};

/// out = in - threshold D^H dual
template <int Axes>
struct Primal {
  Dual<Axes> dual;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (int a = 0; a < Axes; ++a) {
      const Complex* own = dual.values + a * dual.elements + site.element;
      // Before the start of an axis lies the end of another, and so 0.
      sum += site.element >= dual.strides[a] ? own[0] - own[-dual.strides[a]] : own[0];
    }
    out[site.element] = in[site.element] + sum * dual.thresholds[site.channel];
  }
};

/// The dual climbs along D x, and is projected back.
template <int Axes>
struct Ascend {
  Dual<Axes> dual;
  const Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    // The norm of D^H D is under 4 for each axis, and a step longer than its inverse overshoots.
    constexpr float step = 0.25F / Axes;
    const float threshold = dual.thresholds[site.channel];
    const Shape at{site.x, site.y, site.z};
    Complex moved[Axes];
    float square = 1e-37F;
    for (int a = 0; a < Axes; ++a) {
      const Index ahead = at[dual.axes[a]] + 1 < dual.shape[dual.axes[a]] ? dual.strides[a] : 0;
      moved[a] = dual.values[a * dual.elements + site.element] * threshold +
                 (x[site.element + ahead] - x[site.element]) * step;
      square += power(moved[a]);
    }
    const float length = sqrtf(square);
    const float gain = 1 / (length > threshold ? length : threshold);
    for (int a = 0; a < Axes; ++a) dual.values[a * dual.elements + site.element] = moved[a] * gain;
  }
};

}  // namespace mrirecon::shrinkage
