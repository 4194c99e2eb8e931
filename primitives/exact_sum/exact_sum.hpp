#pragma once

#include <span>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/fft/fft.hpp"

namespace mrirecon {

/// The non-uniform Fourier sums term by term, with no approximation but rounding. With x = n - floor(N / 2):
///
///     forward   samples[m] = sum over n of  image[n]   exp(-2 pi i (k[m] . x[n] + f[n] t[m]))
///     inverse   image[n]   = sum over m of  samples[m] exp(+2 pi i (k[m] . x[n] + f[n] t[m]))
class ExactSum : public Plan {
 public:
  /// The arrays are on the host, and read only while planning.
  struct Spec {
    Shape shape;
    std::span<const KPoint> points;
    Direction direction;
    /// Both or neither.
    std::span<const float> off_resonance_hz = {};
    std::span<const float> times_s = {};

    [[nodiscard]] bool has_field() const { return !times_s.empty(); }
    [[nodiscard]] Index outputs() const { return direction == Direction::forward ? std::ssize(points) : voxels(shape); }
    [[nodiscard]] Problem problem() const {
      return {direction == Direction::forward || has_field() ? "general" : "regular", static_cast<double>(outputs())};
    }
  };
  static constexpr const char* primitive_name = "exact_sum";

  /// Device arrays, channel after channel.
  virtual void apply(const Complex* in, Complex* out, Index channels) = 0;
};

std::unique_ptr<ExactSum> plan_exact_sum(Device& device, const ExactSum::Spec& spec);

/// For a sum in either direction, applied to one channel.
Footprint exact_sum_footprint(const Device& device, const Shape& shape, Index samples);

}  // namespace mrirecon
