#pragma once

#include <cstdint>
#include <vector>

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
  std::vector<PlacedSample> samples;
  /// Those that are not empty.
  std::vector<Bin> bins;
};

/// A stable counting sort, on the host, into boxes of extent `box`.
BinnedSamples sort_into_bins(const Gridder::Spec& spec, const Shape& box);

/// The taps of the window along each axis.
inline Shape footprint(const Gridder::Spec& spec) {
  const auto taps = [&](Index extent) { return extent == 1 ? Index{1} : spec.window.width; };
  return {taps(spec.grid.x), taps(spec.grid.y), taps(spec.grid.z)};
}

}  // namespace mrirecon
