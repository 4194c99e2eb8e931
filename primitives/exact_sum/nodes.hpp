#pragma once

#include <cstdint>
#include <vector>

#include "primitives/exact_sum/exact_sum.hpp"

/// Phases are kept in fixed point, 2^32 to the turn. Their products then wrap into one turn by themselves and without
/// error, so a large matrix is as accurate as a small one.
namespace mrirecon::exact {

constexpr double fixed_per_turn = 4294967296.0;

/// A sample (k, t) or a voxel (x, f). The two play the same part in the sum, so one kernel serves both directions.
struct alignas(16) Node {
  Triple<std::uint32_t> place;
  float slope;
};

MRIRECON_HD std::uint32_t fixed_phase(const Triple<std::uint32_t>& a, const Triple<std::uint32_t>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/// The term of an input in an output has the phase `fixed_phase` of their places plus the product of their slopes.
struct Nodes {
  explicit Nodes(const ExactSum::Spec& spec);

  std::vector<Node> inputs;
  std::vector<Node> outputs;
};

/// The separable form folds x about its middle, which may lie between voxels, so it counts in half voxels:
///
///     image[z][y][middle +- u] = C +- i S,   (C, S) = sum over m of  a[m][z][y] (cos, sin)(2 pi kx[m] u)
///
/// That is a matrix product of complex by real numbers, with half the multiplications of the plain one.
struct Folding {
  Shape shape;

  /// Samples in fixed point per half voxel.
  static std::vector<Node> samples(const ExactSum::Spec& spec);
  static bool supports(const ExactSum::Spec& spec) { return spec.direction == Direction::inverse && !spec.has_field(); }
  /// Narrower images leave most of a tile empty.
  static bool suits(const ExactSum::Spec& spec) { return spec.shape.x >= 16; }

  [[nodiscard]] MRIRECON_HD Index rows() const { return shape.y * shape.z; }
  /// Pairs of voxels, counted from the ends of a row inward. An odd row's middle pairs with itself.
  [[nodiscard]] MRIRECON_HD Index pairs() const { return (shape.x + 1) / 2; }
  /// 2 u of a pair.
  [[nodiscard]] MRIRECON_HD std::uint32_t half_span(Index pair) const { return shape.x - 1 - 2 * pair; }
  /// The middle of a row, in half voxels.
  [[nodiscard]] MRIRECON_HD Triple<std::uint32_t> middle(Index row) const {
    return {static_cast<std::uint32_t>(shape.x % 2 - 1), static_cast<std::uint32_t>(2 * (row % shape.y - shape.y / 2)),
            static_cast<std::uint32_t>(2 * (row / shape.y - shape.z / 2))};
  }
  /// Calls `put(voxel, value)` for each voxel of a pair.
  template <class Put>
  MRIRECON_HD void unfold(Index row, Index pair, Complex cosine, Complex sine, const Put& put) const {
    if (row >= rows() || pair >= pairs()) return;
    put(row * shape.x + pair, Complex{cosine.re + sine.im, cosine.im - sine.re});
    if (half_span(pair) > 0) put((row + 1) * shape.x - 1 - pair, Complex{cosine.re - sine.im, cosine.im + sine.re});
  }
};

}  // namespace mrirecon::exact
