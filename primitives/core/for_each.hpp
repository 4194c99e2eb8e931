#pragma once

#include <algorithm>

#include "primitives/core/device.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon {

/// Calls `body(site)` for every voxel of `shape` in each of `channels` volumes, in any order. The body is a trivially
/// copyable functor with an MRIRECON_HD call operator, and a `.cu` file beside it names it in `cuda::add_bodies`.
template <class Body>
void for_each(Device& device, const Shape& shape, Index channels, const Body& body) {
  if (!device.is_cpu()) {
    std::any_cast<Launcher<Body>>(device.catalog()->at(needed_twin<Body>()))(device, shape, channels, body);
    return;
  }
  constexpr Index run = 4096;
  const Index runs = ceil_div(shape.x, run);
#pragma omp parallel for collapse(4) firstprivate(body, shape) if (voxels(shape) * channels > 2 * run)
  for (Index channel = 0; channel < channels; ++channel) {
    for (Index z = 0; z < shape.z; ++z) {
      for (Index y = 0; y < shape.y; ++y) {
        for (Index r = 0; r < runs; ++r) {
          const Index row = flat_index(shape, 0, y, z);
          const Index volume = channel * voxels(shape);
          const Index end = std::min(shape.x, (r + 1) * run);
#pragma GCC ivdep
          for (Index x = r * run; x < end; ++x) body(Site{x, y, z, channel, row + x, volume + row + x});
        }
      }
    }
  }
}

/// The same over `channels` flat arrays of `size` elements.
template <class Body>
void for_each(Device& device, Index size, Index channels, const Body& body) {
  for_each(device, Shape{size, 1, 1}, channels, body);
}

}  // namespace mrirecon
