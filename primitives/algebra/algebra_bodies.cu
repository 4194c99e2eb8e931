#include "primitives/algebra/algebra_bodies.hpp"
#include "primitives/core/cuda.cuh"

namespace mrirecon::algebra {

[[maybe_unused]] const bool algebra_added =
    cuda::add_bodies<MultiplyByWeights<false>, MultiplyByWeights<true>, MultiplyByFactor, Roughness>();

}  // namespace mrirecon::algebra
