#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::encoding {

struct SquareRoot {
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const { x[site.element] = {sqrtf(x[site.element].re), 0}; }
};

struct TakePhase {
  const Complex* phases;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex value = phases[site.element];
    if (power(value) > 1e-30F) x[site.element] = value * (x[site.element].re / sqrtf(power(value)));
  }
};

/// Over each image: divides by the maps' sum of squares, and gives 0 where they vanish.
struct DivideByPower {
  const Complex* power;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    const float sum = power[site.voxel].re;
    x[site.element] = x[site.element] * (sum > 1e-12F ? 1 / sum : 0.0F);
  }
};

}  // namespace mrirecon::encoding
