#pragma once

#include "primitives/histogram/histogram.hpp"
#include "primitives/nufft/bins.hpp"

namespace mrirecon::gridding {

/// Over the samples: the middle of the cell of the first tap, with the axes in that order.
struct FirstCell {
  Placer place;
  Triple<int> order;
  Triple<float>* cells;

  MRIRECON_HD void operator()(const Site& site) const {
    const auto cell = place(site.x).cell;
    cells[site.x] = {cell[order.x] + 0.5F, cell[order.y] + 0.5F, cell[order.z] + 0.5F};
  }
};

/// Over the samples: each takes the next place in its box. On the CPU this must run on one thread.
struct Scatter {
  Placer place;
  Histogram::Spec boxes;
  const Triple<float>* cells;
  std::uint32_t* next;
  PlacedSample* sorted;

  MRIRECON_HD void operator()(const Site& site) const {
    std::uint32_t* counter = next + boxes.bin_of(cells[site.x]);
#ifdef __CUDA_ARCH__
    sorted[atomicAdd(counter, 1U)] = place(site.x);
#else
    sorted[(*counter)++] = place(site.x);
#endif
  }
};

/// Over the samples: a row of the interpolation matrix.
struct FillRow {
  Placer place;
  Shape taps;
  std::int32_t* row_starts;
  std::int32_t* column_of;
  float* values;

  MRIRECON_HD void operator()(const Site& site) const {
    const PlacedSample sample = place(site.x);
    float weights[3][Window::max_width];
    for (int axis = 0; axis < 3; ++axis) {
      for (int j = 0; j < taps[axis]; ++j) {
        weights[axis][j] = taps[axis] == 1 ? 1 : place.window.at(sample.offset[axis] + j - 0.5F * place.window.width);
      }
    }
    const Shape& grid = place.grid;
    Index entry = site.x * voxels(taps);
    for (Index z = 0; z < taps.z; ++z) {
      for (Index y = 0; y < taps.y; ++y) {
        for (Index x = 0; x < taps.x; ++x, ++entry) {
          column_of[entry] = static_cast<std::int32_t>(flat_index(
              grid, wrap(sample.cell.x + x, grid.x), wrap(sample.cell.y + y, grid.y), wrap(sample.cell.z + z, grid.z)));
          values[entry] = weights[0][x] * weights[1][y] * weights[2][z];
        }
      }
    }
    row_starts[site.x + 1] = static_cast<std::int32_t>(entry);
  }
};

}  // namespace mrirecon::gridding
