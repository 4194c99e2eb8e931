#pragma once

#include <vector>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// A box of whole k-space cells, in cycles per field of view.
struct Box {
  Shape first{};
  Shape size{};
};

/// Which (ky, kz) lines of a Cartesian grid are acquired. ky and kz run from -floor(N / 2).
class LineSet {
 public:
  explicit LineSet(const Shape& grid) : grid_(grid), present_(grid.y * grid.z) {}

  [[nodiscard]] bool on_grid(Index ky, Index kz) const;
  /// Ignores a line that is not on the grid.
  void add(Index ky, Index kz);
  [[nodiscard]] bool has(Index ky, Index kz) const { return on_grid(ky, kz) && present_[slot(ky, kz)]; }
  [[nodiscard]] Index count() const;

  /// Whether a line is missing between two that are present. Partial Fourier and cut corners are no gaps.
  [[nodiscard]] bool has_gaps() const;
  /// The convex hull: the part of k-space that the scan covers, skipped lines included.
  [[nodiscard]] LineSet hull() const;
  /// As (0, ky, kz), with ky running fastest.
  [[nodiscard]] std::vector<Shape> list() const;
  [[nodiscard]] const Shape& grid() const { return grid_; }

  /// A fully sampled box grown from a line, of at most `most` lines a side. Its x is left at 0.
  [[nodiscard]] Box full_box(Index ky, Index kz, Index most) const;

 private:
  [[nodiscard]] Index slot(Index ky, Index kz) const { return ky + grid_.y / 2 + grid_.y * (kz + grid_.z / 2); }
  [[nodiscard]] bool covers(const Box& box) const;

  Shape grid_;
  std::vector<bool> present_;
};

}  // namespace mrirecon
