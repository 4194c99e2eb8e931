#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::live {

/// Over each channel's samples: the stored ones, conjugated if `sign` is -1, mixed across channels and weighted.
struct Prepare {
  const Complex* stored;
  /// [output][input]
  const Complex* mixer;
  const float* weights;
  Index size;
  Index inputs;
  float sign;
  Complex* samples;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (Index c = 0; c < inputs; ++c) {
      const Complex value = stored[c * size + site.x];
      sum += Complex{value.re, sign * value.im} * mixer[site.channel * inputs + c];
    }
    samples[site.element] = sum * weights[site.x];
  }
};

}  // namespace mrirecon::live
