#pragma once

#include <cstdint>
#include <vector>

#include "primitives/core/buffer.hpp"
#include "primitives/core/site.hpp"
#include "primitives/nufft/gridder.hpp"

namespace mrirecon {

/// A sample's place on the grid. Along each axis, tap j of its window lies in cell `cell + j`, at a distance of
/// `offset + j - width / 2` from the sample.
struct PlacedSample {
  Triple<float> offset;
  std::uint32_t index;
  Triple<std::uint16_t> cell;
};

/// A run of sorted samples whose first taps lie in one box of the grid.
struct Bin {
  Triple<int> corner;
  std::uint32_t first;
  std::uint32_t count;
};

struct BinnedSamples {
  /// On the device. Within a bin they keep their order on the CPU, and have any order on a GPU.
  Buffer<PlacedSample> samples;
  /// Those that are not empty.
  std::vector<Bin> bins;
};

/// A counting sort into boxes of extent `box`. `order` lists the axes, from that along which bins follow each other.
BinnedSamples sort_into_bins(Device& device, const Gridder::Spec& spec, const Shape& box,
                             const Triple<int>& order = {0, 1, 2});
Footprint binning_footprint(const Gridder::Spec& spec, const Shape& box);

/// The taps of the window along each axis.
inline Shape window_taps(const Gridder::Spec& spec) {
  const auto taps = [&](Index extent) { return extent == 1 ? Index{1} : spec.window.width; };
  return {taps(spec.grid.x), taps(spec.grid.y), taps(spec.grid.z)};
}

/// Places the samples of a device array.
struct Placer {
  Placer(const Gridder::Spec& spec, const Buffer<KPoint>& device_points);

  MRIRECON_HD PlacedSample operator()(Index index) const {
    PlacedSample placed{{}, static_cast<std::uint32_t>(index), {}};
    for (int axis = 0; axis < 3; ++axis) {
      if (grid[axis] == 1) continue;
      const double k = points[index][axis];
      const double start = (k - floor(k)) * static_cast<double>(grid[axis]) - 0.5 * window.width;
      const double cell = ceil(start);
      placed.offset[axis] = static_cast<float>(cell - start);
      placed.cell[axis] = static_cast<std::uint16_t>(wrap(static_cast<Index>(cell), grid[axis]));
    }
    return placed;
  }

  const KPoint* points;
  Shape grid;
  Window window;
};

}  // namespace mrirecon
