#pragma once

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The part of Cartesian k-space that a frame covers, skipped lines included.
struct Coverage {
  explicit Coverage(const Sampling& sampling);

  [[nodiscard]] bool has(const Shape& k) const { return k.x >= low.x && k.x <= high.x && lines.has(k.y, k.z); }
  /// Whether one side of an axis is markedly shorter than the other.
  [[nodiscard]] bool is_lopsided(int axis) const;
  [[nodiscard]] bool is_partial() const { return is_lopsided(0) || is_lopsided(1) || is_lopsided(2); }

  LineSet lines;
  /// The least and the greatest k along each axis.
  Shape low;
  Shape high;
};

/// The fraction of the grid's k-space that any sampling covers. A round trajectory is taken to fill an ellipse.
double covered_fraction(const Sampling& sampling);

}  // namespace mrirecon
