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

  /// Writes Window::max_width taps, zero past the window's width.
  template <int Lanes>
  void evaluate(float offset, float* taps) const {
    constexpr int step = Lanes < Window::max_width ? Lanes : Window::max_width;
    const float t = 2 * offset - 1;
    for (int first = 0; first < Window::max_width; first += step) {
      simd::Floats<step> value{};
      for (int order = terms_ - 1; order >= 0; --order) {
        simd::Floats<step> coefficient;
        simd::load<step>(coefficient, &coefficients_[order][first]);
        value = value * t + coefficient;
      }
      simd::store<step>(taps + first, value);
    }
  }

 private:
  static constexpr int extra_terms = 3;

  int terms_;
  std::array<std::array<float, Window::max_width>, Window::max_width + extra_terms> coefficients_{};
};

}  // namespace mrirecon
