#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::vector {

struct AddChannels {
  const Complex* weights;
  const Complex* images;
  Index size;
  Index channels;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum = x[site.voxel];
    for (Index i = site.voxel; i < channels * size; i += size) sum += times_conj(images[i], weights[i]);
    x[site.voxel] = sum;
  }
};

MRIRECON_HD float inverse_root(float power) { return power > 1e-36F ? 1 / sqrtf(power) : 0.0F; }

struct Normalise {
  Complex* maps;
  Index size;
  Index channels;

  MRIRECON_HD void operator()(const Site& site) const {
    float sum = 0;
    for (Index i = site.voxel; i < channels * size; i += size) sum += power(maps[i]);
    const float gain = inverse_root(sum);
    for (Index i = site.voxel; i < channels * size; i += size) maps[i] = maps[i] * gain;
  }
};

}  // namespace mrirecon::vector
