#pragma once

#include "primitives/core/site.hpp"
#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {

/// A run of pairs of one item, padded, in the workspace.
struct Workspace {
  Complex* data;
  Shape stride;
  Index pair_stride;
  Weighting weighting;
  Index item;
  int first_pair;

  [[nodiscard]] MRIRECON_HD Complex& at(const Site& site, Index pair) const {
    return data[site.x + site.y * stride.y + site.z * stride.z + pair * pair_stride];
  }
};

/// Over the padded volume of each pair.
struct WeightAndPad {
  Workspace work;
  Shape shape;
  const Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex value{0, 0};
    if (site.x < shape.x && site.y < shape.y && site.z < shape.z) {
      const Index voxel = flat_index(shape, site.x, site.y, site.z);
      value = x[voxel] * work.weighting.at(work.item, work.first_pair + static_cast<int>(site.channel), voxel);
    }
    work.at(site, site.channel) = value;
  }
};

/// Over the padded volume of each pair. The kernel's stride is 0 along an axis without coupling.
struct MultiplyByKernel {
  Workspace work;
  const float* kernels;
  Shape stride;
  Index kernel_size;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index kernel = work.weighting.kernel(work.item, work.first_pair + static_cast<int>(site.channel));
    const float gain = kernels[kernel * kernel_size + site.x * stride.x + site.y * stride.y + site.z * stride.z];
    work.at(site, site.channel) = work.at(site, site.channel) * gain;
  }
};

/// Over the image.
struct CropAndCombine {
  Workspace work;
  int pairs;
  float scale;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (int pair = 0; pair < pairs; ++pair) {
      sum += times_conj(work.at(site, pair), work.weighting.at(work.item, work.first_pair + pair, site.voxel));
    }
    y[site.voxel] = work.first_pair == 0 ? sum * scale : y[site.voxel] + sum * scale;
  }
};

}  // namespace mrirecon::toeplitz
