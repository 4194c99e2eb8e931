#pragma once

#include "primitives/core/complex.hpp"

/// A signal model has `parameters` parameters: amplitudes, in which it is linear if there is no noise, and last a rate.
/// Times count from the first sample, which comes `delay` after the excitation or inversion.
namespace mrirecon::relaxometry {

/// |M0| exp(-t / T), as noise lifts it.
struct Decay {
  static constexpr int parameters = 2;
  static constexpr bool is_signed = false;

  /// The deviation of the real or the imaginary part.
  float noise;

  MRIRECON_HD float signal(const float* p, float time, float* gradient) const {
    const float decay = expf(-p[1] * time);
    float value = p[0] * decay;
    float slope = 1;
    if (noise > 0) {
      // The mean of a Rician magnitude. The polynomial is a least-squares fit, good to 0.00014 of the noise.
      constexpr float c[] = {-0.0019F, 0.48866F, -1.28915F, 1.37345F};
      const float faint = noise * noise / (noise * noise + value * value / 12);
      const float lift = faint * (c[0] + faint * (c[1] + faint * (c[2] + faint * c[3])));
      const float rise = c[0] + faint * (2 * c[1] + faint * (3 * c[2] + faint * 4 * c[3]));
      const float mean = sqrtf(value * value + noise * noise * (1 + lift));
      slope = value * (1 - rise * faint * faint / 12) / mean;
      value = mean;
    }
    gradient[0] = slope * decay;
    gradient[1] = -slope * decay * p[0] * time;
    return value;
  }

  MRIRECON_HD float m0(const float* p, float delay) const { return fabsf(p[0]) * expf(p[1] * delay); }

  MRIRECON_HD float relaxation_time(const float* p, float /*delay*/, float* gradient) const {
    gradient[0] = 0;
    gradient[1] = -1 / (p[1] * p[1]);
    return 1 / p[1];
  }
};

/// A - B exp(-t / T). Under continuous excitation T is shorter than T1, by B / A - 1 (Deichmann and Haase, J. Magn.
/// Reson. 96:608, 1992).
struct Recovery {
  static constexpr int parameters = 3;
  static constexpr bool is_signed = true;

  float noise;
  bool look_locker;

  MRIRECON_HD float signal(const float* p, float time, float* gradient) const {
    const float decay = expf(-p[2] * time);
    gradient[0] = 1;
    gradient[1] = -decay;
    gradient[2] = decay * p[1] * time;
    return p[0] - p[1] * decay;
  }

  MRIRECON_HD float m0(const float* p, float delay) const {
    return fabsf(look_locker ? p[1] * expf(p[2] * delay) - p[0] : p[0]);
  }

  MRIRECON_HD float relaxation_time(const float* p, float delay, float* gradient) const {
    const float growth = look_locker ? expf(p[2] * delay) / p[0] : 0;
    const float time = (look_locker ? p[1] * growth - 1 : 1) / p[2];
    gradient[0] = look_locker ? -p[1] * growth / (p[0] * p[2]) : 0;
    gradient[1] = growth / p[2];
    gradient[2] = (p[1] * growth * delay - time) / p[2];
    return time;
  }
};

}  // namespace mrirecon::relaxometry
