#include "primitives/core/cuda.cuh"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon::vector {

[[maybe_unused]] const bool vector_added =
    cuda::add_bodies<PartialDot, Weigh, Scale, Fill, RealPart, Blend<Complex>, Blend<float>>();

}  // namespace mrirecon::vector
