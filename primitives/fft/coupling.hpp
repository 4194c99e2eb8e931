#pragma once

namespace mrirecon {

/// How a convolution acts along one axis.
enum class Coupling {
  /// Not at all: the axis is never transformed.
  none,
  /// Periodically: the transform has the axis's own length.
  circular,
  /// Without wrapping: the axis is padded to at least twice its length.
  padded
};

}  // namespace mrirecon
