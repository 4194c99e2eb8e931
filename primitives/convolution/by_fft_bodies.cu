#include "primitives/convolution/by_fft_bodies.hpp"
#include "primitives/core/cuda.cuh"

namespace mrirecon::convolution {

[[maybe_unused]] const bool by_fft_added = cuda::add_bodies<Pad, Multiply, Crop>();

}  // namespace mrirecon::convolution
