#include "primitives/nufft/bins.hpp"

#include <omp.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace mrirecon {
namespace {

PlacedSample place(const Gridder::Spec& spec, Index index) {
  PlacedSample placed{{}, static_cast<std::uint32_t>(index), {}};
  for (int axis = 0; axis < 3; ++axis) {
    const Index extent = spec.grid[axis];
    if (extent == 1) continue;
    const double k = spec.points[index][axis];
    const double start = (k - std::floor(k)) * static_cast<double>(extent) - 0.5 * spec.window.width;
    const double cell = std::ceil(start);
    placed.offset[axis] = static_cast<float>(cell - start);
    placed.cell[axis] = static_cast<std::uint16_t>(wrap(static_cast<Index>(cell), extent));
  }
  return placed;
}

}  // namespace

BinnedSamples sort_into_bins(const Gridder::Spec& spec, const Shape& box) {
  const Index count = std::ssize(spec.points);
  if (count > std::numeric_limits<std::int32_t>::max() || std::max({spec.grid.x, spec.grid.y, spec.grid.z}) > 65535) {
    throw Error("gridding takes at most 2^31 samples, and 65535 cells an axis");
  }
  const Shape boxes{ceil_div(spec.grid.x, box.x), ceil_div(spec.grid.y, box.y), ceil_div(spec.grid.z, box.z)};
  const Index shares = std::clamp<Index>(count / 16384, 1, omp_get_max_threads());
  const auto share_start = [&](Index share) { return count * share / shares; };

  std::vector<std::uint32_t> box_of(count);
  std::vector<std::uint32_t> next(shares * voxels(boxes));
#pragma omp parallel for if (shares > 1)
  for (Index share = 0; share < shares; ++share) {
    for (Index i = share_start(share), end = share_start(share + 1); i < end; ++i) {
      const auto cell = place(spec, i).cell;
      box_of[i] = flat_index(boxes, cell.x / box.x, cell.y / box.y, cell.z / box.z);
      ++next[share * voxels(boxes) + box_of[i]];
    }
  }

  BinnedSamples sorted{std::vector<PlacedSample>(count), {}};
  std::uint32_t total = 0;
  for (Index b = 0; b < voxels(boxes); ++b) {
    const std::uint32_t first = total;
    for (Index share = 0; share < shares; ++share) total += std::exchange(next[share * voxels(boxes) + b], total);
    if (total == first) continue;
    const Triple<int> corner{static_cast<int>(b % boxes.x * box.x), static_cast<int>(b / boxes.x % boxes.y * box.y),
                             static_cast<int>(b / (boxes.x * boxes.y) * box.z)};
    sorted.bins.push_back({corner, first, total - first});
  }

#pragma omp parallel for if (shares > 1)
  for (Index share = 0; share < shares; ++share) {
    for (Index i = share_start(share), end = share_start(share + 1); i < end; ++i) {
      sorted.samples[next[share * voxels(boxes) + box_of[i]]++] = place(spec, i);
    }
  }
  return sorted;
}

}  // namespace mrirecon
