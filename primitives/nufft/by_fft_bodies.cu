#include "primitives/core/cuda.cuh"
#include "primitives/nufft/by_fft_bodies.hpp"

namespace mrirecon::nufft {

[[maybe_unused]] const bool by_fft_added = cuda::add_bodies<CorrectAndPad, CropAndCorrect>();

}  // namespace mrirecon::nufft
