#include "recon/operators/density.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/nufft/gridder.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {
namespace {

constexpr Window density_window{5};
/// On radial and spiral scans the gridded image stops improving by about here.
constexpr int density_iterations = 12;

/// How often k-space is repeated along each axis. Gridding has a least size, on which the window would not reach from
/// one partition of a thin slab to the next, and so would take them for undersampled.
Shape density_periods(const Shape& shape) {
  Shape periods{};
  for (int axis = 0; axis < 3; ++axis)
    periods[axis] = shape[axis] == 1 ? 1 : ceil_div(Index{Window::max_width}, shape[axis]);
  return periods;
}

/// Exactly twice the image, so that the window spans the same share of a Nyquist cell at every size.
Shape density_grid(const Shape& shape) {
  Shape grid = density_periods(shape);
  for (int axis = 0; axis < 3; ++axis) grid[axis] *= shape[axis] == 1 ? 1 : 2 * shape[axis];
  return grid;
}

/// `points` lie in the repeated k-space, and the first `kept` are wanted.
Buffer<float> iterate(Device& device, const Shape& shape, const Trajectory& points, Index kept,
                      const DensityRefinement& refine) {
  const Shape grid = density_grid(shape);
  // The density that weights of one Nyquist cell each give.
  double uniform = 1;
  for (int axis = 0; axis < 3; ++axis) uniform *= shape[axis] == 1 ? 1 : std::pow(density_window.transform(0), 2) / 2;

  const auto gridder = plan_gridder(device, {grid, points, density_window});

  const Index count = std::ssize(points);
  Buffer<Complex> weights(device, count);
  for_each(device, count, 1, vector::Fill{{1, 0}, weights.data()});
  Buffer<Complex> density(device, count);
  Buffer<Complex> cells(device, voxels(grid));
  const auto smooth = [&](const Complex* in, Complex* out) {
    gridder->spread(in, cells.data(), 1);
    gridder->interpolate(cells.data(), out, 1);
  };
  for (int iteration = 0; iteration < density_iterations; ++iteration) {
    smooth(weights.data(), density.data());
    for_each(device, count, 1, encoding::DivideByDensity{weights.data(), density.data(), static_cast<float>(uniform)});
  }
  density = {};
  if (refine) refine({smooth, static_cast<float>(uniform)}, weights);
  Buffer<float> shares(device, kept);
  for_each(device, kept, 1, vector::RealPart{weights.data(), shares.data(), 1 / static_cast<float>(voxels(shape))});
  return shares;
}

}  // namespace

Footprint density_footprint(Device& device, const Shape& shape, Index samples, const RefinementCost& refinement) {
  const Shape grid = density_grid(shape);
  const Index count = samples * voxels(density_periods(shape));
  const Footprint iterating = gridder_footprint(device, {.grid = grid, .window = density_window, .count = count}) +
                              held<Complex>(2 * count + voxels(grid)) + work_each(shape.z > 1 ? 250 : 50, count) +
                              work_each(2, voxels(grid));
  return held<float>(samples) + (iterating.applied(static_cast<double>(density_iterations + refinement.convolutions)) +
                                 refinement.tables + held<std::byte>(refinement.bytes_each * count))
                                    .released();
}

Buffer<float> density_weights(Device& device, const Shape& shape, const Trajectory& points,
                              const DensityRefinement& refine) {
  const Shape periods = density_periods(shape);
  const Index copies = voxels(periods);
  if (copies == 1) return iterate(device, shape, points, std::ssize(points), refine);
  Trajectory repeated;
  repeated.reserve(copies * points.size());
  for (Index copy = 0; copy < copies; ++copy) {
    const Shape period = position_in(periods, copy);
    for (KPoint k : points) {
      for (int axis = 0; axis < 3; ++axis)
        k[axis] = (k[axis] + 0.5F + static_cast<float>(period[axis])) / static_cast<float>(periods[axis]) - 0.5F;
      repeated.push_back(k);
    }
  }
  return iterate(device, shape, repeated, std::ssize(points), refine);
}

double inner_coverage(const Sampling& sampling, std::span<const float> weights) {
  const Trajectory& points = sampling.trajectory();
  const Index count = std::ssize(points);
  constexpr Index worth_threads = Index{1} << 18;
  float reach[3] = {};
#pragma omp parallel for reduction(max : reach) if (count > worth_threads)
  for (Index i = 0; i < count; ++i) {
    reach[0] = std::max(reach[0], std::abs(points[i].x));
    reach[1] = std::max(reach[1], std::abs(points[i].y));
    reach[2] = std::max(reach[2], std::abs(points[i].z));
  }
  // A tent of whole cells sums to its half-width over any grid of them, however that is shifted.
  KPoint slope{};
  double whole = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto extent = static_cast<float>(sampling.shape[axis]);
    const float cells = std::max(1.0F, std::floor(0.6F * reach[axis] * extent));
    slope[axis] = extent / cells;
    whole *= cells / extent;
  }
  double covered = 0;
#pragma omp parallel for reduction(+ : covered) if (count > worth_threads)
  for (Index i = 0; i < count; ++i) {
    const auto tent = [](float k) { return std::max(0.0F, 1 - std::abs(k)); };
    covered += weights[i] * tent(points[i].x * slope.x) * tent(points[i].y * slope.y) * tent(points[i].z * slope.z);
  }
  return covered / whole;
}

}  // namespace mrirecon
