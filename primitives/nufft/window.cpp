#include "primitives/nufft/window.hpp"

#include "primitives/core/complex.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {

Window Window::for_accuracy(double accuracy) {
  // By width: the error on random 3D data against the direct sum, rounded up. Single precision sets the last.
  constexpr double errors[] = {2e-2, 2.5e-3, 3e-4, 4e-5, 5e-6, 1e-6};
  for (int width = min_width; width <= max_width; ++width) {
    if (errors[width - min_width] <= accuracy) return {width};
  }
  throw Error("an accuracy of {} is finer than single precision allows; use 1e-6 or more", accuracy);
}

double Window::transform(double frequency) const {
  // The midpoint rule converges fast, because the window all but vanishes at its ends.
  constexpr int steps = 40;
  const double step = 0.5 * width / steps;
  double sum = 0;
  for (int i = 0; i < steps; ++i) sum += at((i + 0.5) * step) * std::cos(two_pi * frequency * (i + 0.5) * step);
  return 2 * step * sum;
}

std::vector<float> Window::corrections(Index size, Index cells) const {
  std::vector<float> gains(size, 1);
  const Index centre = size / 2;
  for (Index n = 0; cells > 1 && n <= centre; ++n) {
    gains[centre - n] = static_cast<float>(1 / transform(static_cast<double>(n) / static_cast<double>(cells)));
    if (centre + n < size) gains[centre + n] = gains[centre - n];
  }
  return gains;
}

}  // namespace mrirecon
