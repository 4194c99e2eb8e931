#include "primitives/nufft/tap_polynomials.hpp"

#include <vector>

namespace mrirecon {

TapPolynomials::TapPolynomials(const Window& window) : terms_(window.width + extra_terms) {
  std::vector<double> nodes(terms_);
  for (int i = 0; i < terms_; ++i) nodes[i] = std::cos(std::numbers::pi * (i + 0.5) / terms_);
  for (int tap = 0; tap < window.width; ++tap) {
    // Interpolation at Chebyshev nodes: divided differences, then from Newton's form to powers.
    std::vector<double> c(terms_);
    for (int i = 0; i < terms_; ++i) c[i] = window.at(0.5 * (nodes[i] + 1) + tap - 0.5 * window.width);
    for (int level = 1; level < terms_; ++level) {
      for (int i = terms_ - 1; i >= level; --i) c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - level]);
    }
    for (int level = terms_ - 2; level >= 0; --level) {
      for (int i = level; i < terms_ - 1; ++i) c[i] -= nodes[level] * c[i + 1];
    }
    for (int order = 0; order < terms_; ++order) coefficients_[order][tap] = static_cast<float>(c[order]);
  }
}

}  // namespace mrirecon
