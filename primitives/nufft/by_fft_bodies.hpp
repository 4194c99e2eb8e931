#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::nufft {

/// Where an image lies on the oversampled grid, with its centre at cell 0, and the factor that undoes the window.
struct Placement {
  Shape shape;
  Shape grid;
  Triple<const float*> correction;

  [[nodiscard]] MRIRECON_HD Index cell(const Site& site) const {
    return site.channel * voxels(grid) + flat_index(grid, wrap(site.x - shape.x / 2, grid.x),
                                                    wrap(site.y - shape.y / 2, grid.y),
                                                    wrap(site.z - shape.z / 2, grid.z));
  }
  [[nodiscard]] MRIRECON_HD float gain(const Site& site) const {
    return correction.x[site.x] * (correction.y[site.y] * correction.z[site.z]);
  }
};

struct CorrectAndPad {
  Placement placement;
  const Complex* images;
  Complex* grids;

  MRIRECON_HD void operator()(const Site& site) const {
    grids[placement.cell(site)] = images[site.element] * placement.gain(site);
  }
};

struct CropAndCorrect {
  Placement placement;
  const Complex* grids;
  Complex* images;

  MRIRECON_HD void operator()(const Site& site) const {
    images[site.element] = grids[placement.cell(site)] * placement.gain(site);
  }
};

}  // namespace mrirecon::nufft
