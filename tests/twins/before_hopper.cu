// This is compiled for Ampere, so that the code for GPUs before Hopper is checked by every build. It is never run.

#include "primitives/core/cuda.cuh"

namespace mrirecon::test {

__global__ void add_before_hopper(Complex* sum, Complex value) { cuda::add_atomically(sum, value); }

}  // namespace mrirecon::test
