#pragma once

#include <array>

#include "primitives/core/simd.hpp"
#include "primitives/nufft/window.hpp"

namespace mrirecon {

/// Each tap of a window as a polynomial in the sample's offset, so that one pass of Horner's rule over vectors gives
/// all the taps.
class TapPolynomials {
 public:
  explicit TapPolynomials(const Window& window);

  /// Writes Window::max_width taps for each offset, zero past the window's width. Several offsets at once hide the
  /// latency of each step.
  template <int Lanes, int Count>
  void evaluate(const float (&offsets)[Count], float (&taps)[Count][Window::max_width]) const {
    constexpr int step = Lanes < Window::max_width ? Lanes : Window::max_width;
    for (int first = 0; first < Window::max_width; first += step) {
      simd::Floats<step> values[Count] = {};
      for (int order = terms_ - 1; order >= 0; --order) {
        simd::Floats<step> coefficient;
        simd::load<step>(coefficient, &coefficients_[order][first]);
#pragma GCC unroll 8
        for (int i = 0; i < Count; ++i) values[i] = values[i] * (2 * offsets[i] - 1) + coefficient;
      }
#pragma GCC unroll 8
      for (int i = 0; i < Count; ++i) simd::store<step>(taps[i] + first, values[i]);
    }
  }

 private:
  static constexpr int extra_terms = 3;

  int terms_;
  std::array<std::array<float, Window::max_width>, Window::max_width + extra_terms> coefficients_{};
};

}  // namespace mrirecon
