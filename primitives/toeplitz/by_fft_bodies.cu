#include "primitives/core/cuda.cuh"
#include "primitives/toeplitz/by_fft_bodies.hpp"

namespace mrirecon::toeplitz {

[[maybe_unused]] const bool by_fft_added =
    cuda::add_bodies<WeightAndPad, MultiplyByKernel, MultiplyByMatrix, CropAndCombine>();

}  // namespace mrirecon::toeplitz
