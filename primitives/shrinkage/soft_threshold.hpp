#pragma once

#include <cmath>
#include <type_traits>

#include "primitives/core/host_device.hpp"

#if defined(__CUDA_ARCH__)
#define MRIRECON_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MRIRECON_UNROLL
#else
#define MRIRECON_UNROLL _Pragma("GCC unroll 27")
#endif

/// Arithmetic that serves a float on the GPU and a vector of them on the CPU.
namespace mrirecon::shrinkage {

template <class T>
MRIRECON_HD T root_of(T value) {
  if constexpr (std::is_same_v<T, float>) {
    value = sqrtf(value);
  } else {
    for (unsigned lane = 0; lane < sizeof(T) / sizeof(float); ++lane) value[lane] = sqrtf(value[lane]);
  }
  return value;
}

/// What soft thresholding multiplies a value by, given its square.
template <class T>
MRIRECON_HD T kept_share(const T& square, float threshold) {
  const T size = root_of(square > T{} ? square : T{});
  return size >= threshold ? 1 - threshold / (size + 1e-37F) : T{};
}

}  // namespace mrirecon::shrinkage
