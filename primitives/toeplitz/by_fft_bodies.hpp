#pragma once

#include "primitives/core/site.hpp"
#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {

/// A run of padded volumes in the workspace: pairs of one item, or one pair of several items.
struct Workspace {
  Complex* data;
  Shape stride;
  Index pair_stride;
  Weighting weighting;
  Index first_item;
  int first_pair;
  bool across_items;

  [[nodiscard]] MRIRECON_HD Index item(Index slot) const { return across_items ? first_item + slot : first_item; }
  [[nodiscard]] MRIRECON_HD int pair(Index slot) const {
    return first_pair + (across_items ? 0 : static_cast<int>(slot));
  }

  [[nodiscard]] MRIRECON_HD Complex& at(const Site& site, Index slot) const {
    return data[site.x + site.y * stride.y + site.z * stride.z + slot * pair_stride];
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
      const Index item = work.item(site.channel);
      value = x[item * voxels(shape) + voxel] * work.weighting.at(item, work.pair(site.channel), voxel);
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
    const Index kernel = work.weighting.kernel(work.item(site.channel), work.pair(site.channel));
    const float gain = kernels[kernel * kernel_size + site.x * stride.x + site.y * stride.y + site.z * stride.z];
    work.at(site, site.channel) = work.at(site, site.channel) * gain;
  }
};

/// Over the padded volume, for a run of items that are mixed.
struct MultiplyByMatrix {
  MultiplyByKernel each;
  KernelMatrix matrix;

  MRIRECON_HD void operator()(const Site& site) const {
    const Workspace& work = each.work;
    const float* first = each.kernels + work.weighting.kernel(0, work.first_pair) * each.kernel_size +
                         site.x * each.stride.x + site.y * each.stride.y + site.z * each.stride.z;
    Complex in[KernelMatrix::most_items] = {};
    Complex out[KernelMatrix::most_items] = {};
    for (int item = 0; item < matrix.items; ++item) in[item] = work.at(site, item);
    matrix.multiply<KernelMatrix::most_items>(
        [&](int number) { return first[Index{number} * work.weighting.terms * each.kernel_size]; }, in, out);
    for (int item = 0; item < matrix.items; ++item) work.at(site, item) = out[item];
  }
};

/// Over the image of each item.
struct CropAndCombine {
  Workspace work;
  int pairs;
  float scale;
  Index image_size;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    const Index item = work.item(site.channel);
    for (Index slot = site.channel; slot < site.channel + pairs; ++slot)
      sum += times_conj(work.at(site, slot), work.weighting.at(item, work.pair(slot), site.voxel));
    Complex& result = y[item * image_size + site.voxel];
    result = work.first_pair == 0 ? sum * scale : result + sum * scale;
  }
};

}  // namespace mrirecon::toeplitz
