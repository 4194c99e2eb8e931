#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::convolution {

/// Over the volume, which has `parts` floats a value.
struct Pad {
  const float* volume;
  Index parts;
  Shape grid;
  Complex* padded;

  MRIRECON_HD void operator()(const Site& site) const {
    const float* value = volume + parts * site.voxel;
    padded[flat_index(grid, site.x, site.y, site.z)] = {value[0], parts == 2 ? value[1] : 0};
  }
};

struct Multiply {
  const Complex* spectrum;
  float scale;
  Complex* padded;

  MRIRECON_HD void operator()(const Site& site) const {
    padded[site.voxel] = padded[site.voxel] * (spectrum[site.voxel] * scale);
  }
};

/// Over the volume. `padded` points at its first voxel.
struct Crop {
  const Complex* padded;
  Shape grid;
  Index parts;
  float* volume;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex value = padded[flat_index(grid, site.x, site.y, site.z)];
    volume[parts * site.voxel] = value.re;
    if (parts == 2) volume[2 * site.voxel + 1] = value.im;
  }
};

}  // namespace mrirecon::convolution
