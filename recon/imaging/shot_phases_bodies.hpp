#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::shots {

/// Turns each phase factor by the angle of `base` plus a change, and gives it a size.
struct Turn {
  const Complex* changes;
  float base;
  float size;
  Complex* factors;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex old = factors[site.element];
    const Complex turned = old * Complex{base + changes[site.element].re, changes[site.element].im};
    const Complex kept = power(turned) > 1e-30F ? turned : old;
    factors[site.element] = kept * (size / sqrtf(power(kept)));
  }
};

}  // namespace mrirecon::shots
