#include "recon/encoding/density.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/nufft/gridder.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/encoding/fourier_bodies.hpp"

namespace mrirecon {

std::vector<float> density_weights(Device& device, const Shape& shape, const Trajectory& points) {
  constexpr Window window{5};
  // On radial and spiral scans the gridded image stops improving by about here.
  constexpr int iterations = 12;
  const Shape grid = oversampled_grid(shape);
  const auto gridder = plan_gridder(device, {grid, points, window});
  // The density that weights of one Nyquist cell each give. Along a short axis the grid is finer than twice the
  // image's.
  double uniform = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis] > 1)
      uniform *= std::pow(window.transform(0), 2) * static_cast<double>(shape[axis]) / static_cast<double>(grid[axis]);
  }

  const Index count = std::ssize(points);
  Buffer<Complex> weights(device, count);
  for_each(device, count, 1, vector::Fill{{1, 0}, weights.data()});
  Buffer<Complex> density(device, count);
  Buffer<Complex> cells(device, voxels(grid));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    gridder->spread(weights.data(), cells.data(), 1);
    gridder->interpolate(cells.data(), density.data(), 1);
    for_each(device, count, 1, encoding::DivideByDensity{weights.data(), density.data(), static_cast<float>(uniform)});
  }
  Buffer<float> shares(device, count);
  for_each(device, count, 1, vector::RealPart{weights.data(), shares.data(), 1 / static_cast<float>(voxels(shape))});
  return shares.to_host();
}

}  // namespace mrirecon
