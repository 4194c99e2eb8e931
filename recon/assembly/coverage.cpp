#include "recon/assembly/coverage.hpp"

#include <algorithm>

namespace mrirecon {

Coverage::Coverage(const Sampling& sampling)
    : lines(sampling.line_set().hull()), low(sampling.shape), high(Shape{-low.x, -low.y, -low.z}) {
  const auto reach = [&](int axis, Index k) {
    low[axis] = std::min(low[axis], k);
    high[axis] = std::max(high[axis], k);
  };
  for (const Shape& k : lines.list()) {
    reach(1, k.y);
    reach(2, k.z);
  }
  const Index width = sampling.shape.x;
  const CartesianSampling& pattern = *sampling.cartesian();
  std::vector<Index> counts(width);
  for (auto line = pattern.acquired.begin(); line != pattern.acquired.end(); line += width) {
    std::transform(line, line + width, counts.begin(), counts.begin(), std::plus<>());
  }
  for (Index x = 0; x < width; ++x) {
    if (3 * counts[x] > std::ssize(pattern.lines)) reach(0, signed_frequency(x, width));
  }
}

bool Coverage::is_lopsided(int axis) const {
  // An even matrix, and the last lines of an accelerated one, make a few lines of difference by themselves.
  return std::abs(low[axis] + high[axis]) > 4 + lines.grid()[axis] / 32;
}

double covered_fraction(const Sampling& sampling) {
  if (sampling.cartesian() != nullptr) {
    const Coverage coverage(sampling);
    return static_cast<double>(coverage.lines.count() * (coverage.high.x - coverage.low.x + 1)) /
           static_cast<double>(voxels(sampling.shape));
  }
  Triple<double> reach{1e-9, 1e-9, 1e-9};
  for (const KPoint& k : sampling.trajectory()) {
    for (int axis = 0; axis < 3; ++axis) reach[axis] = std::max<double>(reach[axis], std::abs(k[axis]));
  }
  double in_plane = 0;
  double in_space = 0;
  for (const KPoint& k : sampling.trajectory()) {
    in_plane = std::max(in_plane, std::hypot(k.x / reach.x, k.y / reach.y));
    in_space = std::max(in_space, std::hypot(k.x / reach.x, k.y / reach.y, k.z / reach.z));
  }
  const bool volume = sampling.shape.z > 1;
  const double filled = volume && in_space < 1.2 ? std::numbers::pi / 6 : in_plane < 1.2 ? std::numbers::pi / 4 : 1;
  return filled * 4 * reach.x * reach.y * (volume ? 2 * reach.z : 1);
}

}  // namespace mrirecon
