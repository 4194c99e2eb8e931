#include "primitives/vector/dot.hpp"

#include <numeric>

#include "primitives/core/buffer.hpp"
#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {

namespace {

Index partial_sums(Index size) { return std::clamp<Index>(size / 16, 1, 65536); }

}  // namespace

Footprint dot_footprint(Index size) { return held<double>(partial_sums(size)).released(); }

double real_dot(Device& device, const Complex* a, const Complex* b, Index size) {
  const Index sites = partial_sums(size);
  const Index count = ceil_div(size, sites);
  Buffer<double> parts(device, sites);
  // A CPU thread wants consecutive elements; consecutive GPU threads do.
  const bool cpu = device.is_cpu();
  for_each(device, sites, 1, vector::PartialDot{a, b, size, cpu ? count : 1, cpu ? 1 : sites, count, parts.data()});
  const std::vector<double> sums = parts.to_host();
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace mrirecon
