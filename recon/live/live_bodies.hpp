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

/// Over the image: brings the channels to a root sum of squares of 1.
struct Normalise {
  Complex* maps;
  Index size;
  Index channels;

  MRIRECON_HD void operator()(const Site& site) const {
    float sum = 0;
    for (Index i = site.voxel; i < channels * size; i += size) sum += power(maps[i]);
    const float gain = sum > 1e-36F ? 1 / sqrtf(sum) : 0.0F;
    for (Index i = site.voxel; i < channels * size; i += size) maps[i] = maps[i] * gain;
  }
};

}  // namespace mrirecon::live
