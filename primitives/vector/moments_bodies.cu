#include "primitives/core/cuda.cuh"
#include "primitives/vector/moments_bodies.hpp"

namespace mrirecon::vector {

[[maybe_unused]] const bool moments_added = cuda::add_bodies<PartialMoments>();

}  // namespace mrirecon::vector
