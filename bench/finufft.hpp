#pragma once

#include "harness.hpp"

namespace mrirecon::bench {

/// Times a transform of all channels by FINUFFT 2.x on the CPU, or by cuFINUFFT on a GPU, at its best settings, and
/// leaves the result in place. The environment variable FINUFFT or CUFINUFFT names the user's shared library. Without
/// that there is no result.
std::optional<double> finufft_seconds(Device& device, bool adjoint, const Shape& shape, std::span<const KPoint> points,
                                      float accuracy, Buffer<Complex>& images, Buffer<Complex>& samples);

}  // namespace mrirecon::bench
