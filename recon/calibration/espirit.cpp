#include <omp.h>

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/eigenpairs/eigenpairs.hpp"
#include "primitives/vector/channels.hpp"
#include "primitives/vector/channels_bodies.hpp"
#include "primitives/vector/dense_product.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/calibration/coil_maps.hpp"
#include "recon/calibration/espirit_bodies.hpp"
#include "recon/calibration/map_phase.hpp"
#include "recon/calibration/sets_bodies.hpp"
#include "recon/calibration/subspace.hpp"

namespace mrirecon {
namespace {

/// The maps vary over a few cycles, so eigenvectors are found on this grid and interpolated.
Shape coarse_grid(const Shape& shape) {
  const Index side = std::min({shape.x, shape.y, shape.z}) > 1 ? 32 : 64;
  return {std::min(shape.x, side), std::min(shape.y, side), std::min(shape.z, side)};
}

/// The search for tissue that folds over makes do with this one.
Shape fold_grid(const Shape& shape) {
  const Index side = shape.z > 1 ? 8 : 16;
  return {std::min(shape.x, side), std::min(shape.y, side), std::min(shape.z, side)};
}

/// The place of a voxel, in fields of view from the centre.
double place(Index voxel, Index size) {
  const Index offset = voxel - size / 2;
  return static_cast<double>(offset) / static_cast<double>(size);
}

Buffer<Complex> waves_along(Device& device, Index points, Index terms) {
  std::vector<Complex> waves;
  for (Index point = 0; point < points; ++point) {
    for (Index offset = -(terms / 2); offset <= terms / 2; ++offset) {
      waves.push_back(phasor(static_cast<double>(offset) * place(point, points)));
    }
  }
  return to_device(device, waves);
}

void sum_series(Device& device, const espirit::SumSeries& sum, Index points, Index blocks) {
  if (!device.is_cpu()) return for_each(device, {sum.elements, points, blocks}, 1, sum);
  constexpr Index run = 256;
#pragma omp parallel for collapse(2)
  for (Index block = 0; block < blocks; ++block) {
    for (Index first = 0; first < sum.elements; first += run) {
      multiply_dense({sum.coefficients + block * sum.terms * sum.elements + first, sum.elements},
                     {sum.waves, sum.terms}, std::min(run, sum.elements - first), sum.terms, points,
                     {sum.values + block * points * sum.elements + first, sum.elements});
    }
  }
}

/// A GPU takes a whole plane of matrices, and each thread of a CPU as many as stay in its cache.
Index rows_at_once(const Device& device, const Shape& grid, Index channels) {
  const Index elements = device.is_cpu() ? (Index{1} << 15) * omp_get_max_threads() : Index{1} << 24;
  return std::clamp<Index>(elements / (grid.x * channels * channels), 1, grid.y);
}

/// For each pair: [channel][voxel] on the coarse grid, and the eigenvalue after them. The matrices exist a few rows at
/// a time.
Buffer<Complex> eigenvectors(Device& device, const EspiritSeries& series, const Shape& grid, int pairs) {
  const Index channels = std::ssize(series.principal_channel);
  const Index matrix = channels * channels;
  const Shape& terms = series.offsets;
  const auto coefficients = to_device(device, series.coefficients);
  const auto principal = to_device(device, series.principal_channel);
  const Triple<Buffer<Complex>> waves{waves_along(device, grid.x, terms.x), waves_along(device, grid.y, terms.y),
                                      waves_along(device, grid.z, terms.z)};
  const auto solver = plan_eigenpairs(device, {static_cast<int>(channels), pairs});
  Buffer<Complex> in_plane(device, terms.y * terms.x * matrix);
  Buffer<Complex> in_rows(device, grid.y * terms.x * matrix);
  const Index rows = rows_at_once(device, grid, channels);
  Buffer<Complex> matrices(device, rows * grid.x * matrix);
  Buffer<Complex> vectors(device, rows * grid.x * pairs * channels);
  Buffer<float> values(device, rows * grid.x * pairs);
  Buffer<Complex> maps(device, pairs * (channels + 1) * voxels(grid));
  for (Index z = 0; z < grid.z; ++z) {
    sum_series(device, {coefficients.data(), waves.z.data() + z * terms.z, terms.z, in_plane.size(), in_plane.data()},
               1, 1);
    sum_series(device, {in_plane.data(), waves.y.data(), terms.y, terms.x * matrix, in_rows.data()}, grid.y, 1);
    for (Index y = 0; y < grid.y; y += rows) {
      const Index count = std::min(rows, grid.y - y);
      sum_series(device, {in_rows.data() + y * terms.x * matrix, waves.x.data(), terms.x, matrix, matrices.data()},
                 grid.x, count);
      solver->solve(matrices.data(), count * grid.x, values.data(), vectors.data());
      for_each(device, count * grid.x, pairs,
               espirit::AlignPhase{vectors.data(), values.data(), principal.data(), pairs, channels, voxels(grid),
                                   maps.data() + flat_index(grid, 0, y, z)});
    }
  }
  return maps;
}

Footprint eigenvectors_footprint(Device& device, const Shape& terms, Index channels, const Shape& grid, int pairs) {
  const Index plane = grid.x * rows_at_once(device, grid, channels);
  const Index matrices = voxels(terms) + terms.y * terms.x + grid.y * terms.x + plane;
  const Index waves = grid.x * terms.x + grid.y * terms.y + grid.z * terms.z;
  const Footprint planes = eigenpairs_footprint(device, {static_cast<int>(channels), pairs}) +
                           held<Complex>(matrices * channels * channels + waves + (plane * pairs + 1) * channels) +
                           held<float>(plane * pairs) + work(8, channels * channels * voxels(grid));
  return held<Complex>(pairs * (channels + 1) * voxels(grid)) + planes.released();
}

/// Catmull-Rom interpolation along one axis, periodic like the maps.
template <int Axis>
void refine(Device& device, Buffer<Complex>& maps, Shape& shape, Index size) {
  const Index coarse = shape[Axis];
  if (coarse == size) return;
  std::vector<espirit::CubicTaps> taps(size);
  for (Index voxel = 0; voxel < size; ++voxel) {
    const double at = (place(voxel, size) - place(0, coarse)) * static_cast<double>(coarse);
    const auto t = static_cast<float>(at - std::floor(at));
    taps[voxel] = {
        {},
        {t * (t * (2 - t) - 1) / 2, (t * t * (3 * t - 5) + 2) / 2, t * (t * (4 - 3 * t) + 1) / 2, t * t * (t - 1) / 2}};
    for (int i = 0; i < 4; ++i)
      taps[voxel].index[i] = static_cast<int>(wrap(static_cast<Index>(std::floor(at)) + i - 1, coarse));
  }
  const Index channels = maps.size() / voxels(shape);
  const Shape before = shape;
  shape[Axis] = size;
  Buffer<Complex> fine(device, channels * voxels(shape));
  for_each(device, shape, channels,
           espirit::Refine<Axis>{maps.data(), before, to_device(device, taps).data(), fine.data()});
  maps = std::move(fine);
}

void refine_to(Device& device, Buffer<Complex>& maps, Shape grid, const Shape& shape) {
  refine<0>(device, maps, grid, shape.x);
  refine<1>(device, maps, grid, shape.y);
  refine<2>(device, maps, grid, shape.z);
}

/// Some channels of coarse maps, on the image's grid. The others count towards the root sum of squares one by one, so
/// that they are never held together.
CoilMaps refine_some(Device& device, const Buffer<Complex>& coarse, const Shape& grid, const Shape& shape,
                     const ChannelShare::Range& own) {
  const Index size = voxels(shape);
  const Index channels = coarse.size() / voxels(grid) - 1;
  CoilMaps maps{CoilMaps::Origin::estimated, 1, {device, own.count * size}, {device, size}};
  Buffer<Complex> powers(device, size);
  powers.zero();
  for (Index channel = 0; channel <= channels; ++channel) {
    Buffer<Complex> one(device, voxels(grid));
    device.copy(one.data(), coarse.data() + channel * one.size(), one.bytes());
    refine_to(device, one, grid, shape);
    channel < channels ? add_channels(device, one.data(), one.data(), size, 1, powers.data())
                       : for_each(device, size, 1, espirit::Background{one.data(), maps.background.data()});
    if (channel >= own.first && channel < own.first + own.count)
      device.copy(maps.sensitivities.data() + (channel - own.first) * size, one.data(), one.bytes());
  }
  std::vector<float> gains;
  for (const Complex sum : powers.to_host()) gains.push_back(vector::inverse_root(sum.re));
  for_each(device, size, own.count, vector::Weigh{maps.sensitivities.data(), to_device(device, gains).data()});
  return maps;
}

/// The power of the calibration's image at a voxel of a grid, over its mean power.
double brightness(const Volumes& block, const Shape& grid, const Shape& at) {
  const Shape& shape = block.shape;
  std::vector<Complex> waves(voxels(shape));
  for (Index cell = 0; cell < voxels(shape); ++cell) {
    double turns = 0;
    double taper = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const auto k = static_cast<double>(position_in(shape, cell)[axis]);
      turns += k * place(at[axis], grid[axis]);
      taper *= std::sin(std::numbers::pi * (k + 0.5) / static_cast<double>(shape[axis]));
    }
    waves[cell] = phasor(turns) * static_cast<float>(taper);
  }
  double here = 0;
  double mean = 0;
  for (auto channel = block.values.begin(); channel != block.values.end(); channel += voxels(shape)) {
    Complex sum{0, 0};
    for (Index cell = 0; cell < voxels(shape); ++cell) {
      sum += channel[cell] * waves[cell];
      mean += power(channel[cell] * waves[cell]);
    }
    here += power(sum);
  }
  return here / mean;
}

/// Whether the object crosses the border of a phase-encoded axis, with a second eigenvalue near 1 there. If that is so
/// high nearly everywhere, the calibration holds noise or motion and says nothing.
bool folds_over(Device& device, const EspiritSeries& series, const Volumes& block, const Shape& shape) {
  const Shape grid = fold_grid(shape);
  const std::vector<Complex> pairs = eigenvectors(device, series, grid, 2).to_host();
  const auto second = std::span(pairs).last(voxels(grid));
  // Tissue has an eigenvalue near 1, so two that are this high mean tissue from two places.
  constexpr float second_tissue = 0.97F;
  Index anywhere = 0;
  bool crosses = false;
  for (Index voxel = 0; voxel < voxels(grid); ++voxel) {
    if (second[voxel].re < second_tissue) continue;
    const Shape at = position_in(grid, voxel);
    ++anywhere;
    const bool at_border = (at.y == 0 && grid.y > 1) || (at.z == 0 && grid.z > 1);
    crosses = crosses || (at_border && brightness(block, grid, at) > 0.4);
  }
  return crosses && 4 * anywhere < 3 * voxels(grid);
}

/// Where two eigenvalues are equal, the eigenvectors mix at random from voxel to voxel. The operator that they make up
/// is smooth, so that is what is interpolated.
CoilMaps two_sets(Device& device, const EspiritSeries& series, const Shape& shape) {
  const Index channels = std::ssize(series.principal_channel);
  const Shape grid = coarse_grid(shape);
  CoilMaps maps{CoilMaps::Origin::estimated, 2, Buffer<Complex>(device, 2 * channels * voxels(shape)),
                Buffer<float>(device, 2 * voxels(shape)), to_device(device, series.principal_channel)};
  for_each(device, shape, 1,
           espirit::BlendPairs{eigenvectors(device, series, grid, 2).data(), grid, shape, channels,
                               maps.sensitivities.data(), maps.background.data()});
  return maps;
}

}  // namespace

Buffer<Complex> join_sets(Device& device, const CoilMaps& maps, Index size, Buffer<Complex> images) {
  if (maps.sets == 1) return images;
  Buffer<Complex> joined(device, images.size() / 2);
  for_each(device, size, joined.size() / size,
           espirit::JoinSets{images.data(), maps.sensitivities.data(), maps.principal.data(), maps.principal.size(),
                             size, joined.data()});
  return joined;
}

Footprint espirit_footprint(Device& device, const Shape& shape, Index channels, Index own_channels, Index sets,
                            bool may_fold) {
  const Shape terms = most_series_offsets(shape);
  const Shape grid = coarse_grid(shape);
  const Index size = voxels(shape);
  Footprint search = series_footprint(shape, channels) + work(6, channels * size);
  if (may_fold) search += eigenvectors_footprint(device, terms, channels, fold_grid(shape), 2).released();
  if (sets == 2) {
    return search + held<Complex>(channels * (2 * size + 1)) + held<float>(2 * size) +
           eigenvectors_footprint(device, terms, channels, grid, 2).released();
  }
  if (own_channels < channels) {
    return search + held<float>(size) + held<Complex>(own_channels * size) +
           (eigenvectors_footprint(device, terms, channels, grid, 1) + held<Complex>(4 * size)).released();
  }
  // The last refinement holds the maps before it and after it.
  Index before_last = 0;
  for (int axis = 0; axis < 3; ++axis)
    before_last = grid[axis] < shape[axis] ? size / shape[axis] * grid[axis] : before_last;
  return search + eigenvectors_footprint(device, terms, channels, grid, 1).released() + held<float>(size) +
         held<Complex>((channels + 1) * size) +
         (held<Complex>((channels + 1) * before_last) + held<espirit::CubicTaps>(shape.x + shape.y + shape.z))
             .released();
}

CoilMaps espirit_maps(Device& device, const SignalSubspace& subspace, const Volumes& block, const Shape& shape,
                      const EspiritSettings& settings, Journal& journal) {
  const EspiritSeries& series = subspace.strong;
  journal.note("calibration_rank", series.rank);
  const bool folds =
      settings.may_fold && settings.sets != 2 && block.count > 2 && folds_over(device, series, block, shape);
  if (settings.sets.value_or(folds ? 2 : 1) == 2) {
    journal.overrule("map_sets", Index{2});
    if (settings.before_second_set) settings.before_second_set();
    CoilMaps maps = two_sets(device, series, shape);
    if (!settings.phase_reference.empty())
      device.copy(maps.principal.data(), settings.phase_reference.data(), maps.principal.bytes());
    return maps;
  }
  journal.note("map_sets", Index{1});
  if (folds) {
    journal.warn("fold-over",
                 "the object folds over, which one set of coil maps cannot describe, so the image may be wrong there; "
                 "sense with --map-sets 2, and grappa's magnitude, are not affected");
  }
  const Shape grid = coarse_grid(shape);
  CoilMaps maps{CoilMaps::Origin::estimated, 1, eigenvectors(device, subspace.fine ? *subspace.fine : series, grid, 1),
                Buffer<float>(device, voxels(shape))};
  if (subspace.fine) journal.note("calibration_rank_with_weak_patterns", subspace.fine->rank);
  if (!settings.phase_reference.empty()) {
    std::vector<Complex> coarse = maps.sensitivities.to_host();
    smooth_map_phase(coarse, grid, settings.phase_reference);
    device.copy(maps.sensitivities.data(), coarse.data(), maps.sensitivities.bytes());
  }
  if (settings.share != nullptr)
    return refine_some(device, maps.sensitivities, grid, shape, settings.share->of(block.count));
  refine_to(device, maps.sensitivities, grid, shape);
  const Index channels = block.count;
  normalise_channels(device, maps.sensitivities.data(), voxels(shape), channels);
  for_each(device, voxels(shape), 1,
           espirit::Background{maps.sensitivities.data() + channels * voxels(shape), maps.background.data()});
  return maps;
}

}  // namespace mrirecon
