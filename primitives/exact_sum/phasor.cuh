#pragma once

#include "primitives/exact_sum/nodes.hpp"

namespace mrirecon::exact {

/// From -pi to pi, where the GPU's fast sine and cosine are good to 5e-7.
__device__ __forceinline__ float radians(std::uint32_t phase) {
  return static_cast<float>(static_cast<std::int32_t>(phase)) * static_cast<float>(two_pi / fixed_per_turn);
}

__device__ __forceinline__ Complex fast_phasor(float angle) {
  Complex wave;
  __sincosf(angle, &wave.im, &wave.re);
  return wave;
}

}  // namespace mrirecon::exact
