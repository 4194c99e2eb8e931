#pragma once

#include <array>

#include "recon/assembly/frame.hpp"

namespace mrirecon {

/// The power of a frame's samples, in shells of L(k), the transform of the negative Laplacian.
class PowerSpectrum {
 public:
  /// Each axis's second difference enters L with its weight.
  explicit PowerSpectrum(const Triple<float>& axis_weights) : axis_weights_(axis_weights) {}

  /// Takes a sample with its power, summed over the channels, and its density weight. Frequencies count from the echo,
  /// which is given in cycles.
  void add(const Sampling& sampling, Index sample, double power, double weight, const Triple<double>& echo = {});
  PowerSpectrum& operator+=(const PowerSpectrum& other);

  /// The most likely A, if the samples are independent and Gaussian with the power noise + A / (L + L^2) (Whittle,
  /// Ark. Mat. 2:423, 1953).
  [[nodiscard]] double amplitude(double noise) const;

 private:
  /// Weighted sums of 1, of L + L^2 and of the power.
  struct Shell {
    double weight = 0;
    double roughness = 0;
    double power = 0;
  };

  Triple<float> axis_weights_;
  std::array<Shell, 56> shells_{};
};

}  // namespace mrirecon
