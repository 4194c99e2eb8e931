#pragma once

#include <cstdint>

#include "primitives/core/site.hpp"

namespace mrirecon::prior {

/// Over a short list: picks voxels spread through the volume.
struct Pick {
  const float* volume;
  Index size;
  float* picked;

  [[nodiscard]] static MRIRECON_HD Index voxel(Index number, Index size) { return number * 2654435761 % size; }
  MRIRECON_HD void operator()(const Site& site) const { picked[site.x] = volume[voxel(site.x, size)]; }
};

/// Over the image: a row of W^H W. Every row has an entry for each neighbour; one past the border is zero.
struct FillRow {
  const float* anatomy;
  Shape shape;
  /// The step in the anatomy that halves the coupling.
  float edge;
  Index row_length;
  std::int32_t* row_starts;
  std::int32_t* column_of;
  float* values;

  MRIRECON_HD void operator()(const Site& site) const {
    const Shape at{site.x, site.y, site.z};
    const Shape stride{1, shape.x, shape.x * shape.y};
    Index entry = site.voxel * row_length;
    const auto put = [&](Index column, float value) {
      column_of[entry] = static_cast<std::int32_t>(column);
      values[entry++] = value;
    };
    float diagonal = 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (Index side = -1; side <= 1 && shape[axis] > 1; side += 2) {
        const bool inside = at[axis] + side >= 0 && at[axis] + side < shape[axis];
        const Index neighbour = site.voxel + (inside ? side * stride[axis] : 0);
        const float step = (anatomy[neighbour] - anatomy[site.voxel]) / edge;
        const float coupling = inside ? 1 / (1 + step * step * step * step) : 0;
        put(neighbour, -coupling);
        diagonal += coupling;
      }
    }
    put(site.voxel, diagonal);
    row_starts[site.voxel + 1] = static_cast<std::int32_t>(entry);
  }
};

}  // namespace mrirecon::prior
