#pragma once

#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// The sign of the exponent.
enum class Direction { forward = -1, inverse = 1 };

/// An in-place discrete Fourier transform along some axes of a dense array. Index 0 is the origin in both domains,
/// and neither direction is normalised.
class Fft : public Plan {
 public:
  struct Axis {
    Index size;
    bool transformed;
  };
  /// Every axis of the array, fastest first.
  using Spec = std::vector<Axis>;
  static constexpr const char* primitive_name = "fft";

  virtual void execute(Complex* data, Direction direction) = 0;
};

std::unique_ptr<Fft> plan_fft(Device& device, const Fft::Spec& spec);
Footprint fft_footprint(Device& device, const Fft::Spec& spec);

/// All three axes of each of `count` volumes.
inline Fft::Spec volume_transform(const Shape& shape, Index count) {
  return {{shape.x, true}, {shape.y, true}, {shape.z, true}, {count, false}};
}

}  // namespace mrirecon
