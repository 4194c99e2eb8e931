#pragma once

#include "primitives/algebra/linear_operator.hpp"

namespace mrirecon {

/// A first guess for a long series whose frames are solved together: the one image that best fits some frames in its
/// middle. Those sample k-space well between them, so it takes few iterations, and it spares the solver most of the
/// work of filling each frame's gaps.
class SeriesMean {
 public:
  /// `encoding` has a block for each frame, and is applied to so many channels at once. Nothing for a short series.
  static std::optional<SeriesMean> of(const LinearOperator& encoding, Index channels_at_once);

  /// The normal form of that fit. It has plans of its own, which last as long as it does.
  [[nodiscard]] LinearOperator summed_normal() const;
  /// `normal` is that form, `b` is A^H d, and `x` gets the image in every frame. Both are on the device.
  void guess(const LinearOperator& normal, const Complex* b, Complex* x) const;
  [[nodiscard]] Footprint footprint() const;

 private:
  SeriesMean(std::span<const LinearOperator> blocks, Index channels_at_once);

  std::vector<LinearOperator> blocks_;
  Index channels_at_once_;
  Index count_;
  Index first_;
};

}  // namespace mrirecon
