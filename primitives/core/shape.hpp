#pragma once

#include <cstdint>
#include <initializer_list>

#include "primitives/core/host_device.hpp"

namespace mrirecon {

using Index = std::int64_t;

/// One value for each spatial axis.
template <class T>
struct Triple {
  T x;
  T y;
  T z;

  MRIRECON_HD T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  MRIRECON_HD const T& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Triple&) const = default;
};

/// The extents of an array in which x runs fastest. A 2D array has z = 1.
using Shape = Triple<Index>;

/// A position in k-space in cycles per voxel, so that the grid's bandwidth is [-0.5, 0.5).
using KPoint = Triple<float>;

MRIRECON_HD Index voxels(const Shape& shape) { return shape.x * shape.y * shape.z; }

MRIRECON_HD Index flat_index(const Shape& shape, Index x, Index y, Index z) { return x + shape.x * (y + shape.y * z); }

/// The inverse of `flat_index`.
MRIRECON_HD Shape position_in(const Shape& shape, Index flat) {
  return {flat % shape.x, flat / shape.x % shape.y, flat / (shape.x * shape.y)};
}

MRIRECON_HD Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// i modulo n, for -n <= i < 2 n.
MRIRECON_HD Index wrap(Index i, Index n) { return i < 0 ? i + n : i >= n ? i - n : i; }

/// The smallest length of at least n with no prime factor above 5.
inline Index next_smooth(Index n) {
  for (;; ++n) {
    Index rest = n;
    for (const Index prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return n;
  }
}

}  // namespace mrirecon
