#include "primitives/core/cuda.cuh"
#include "primitives/shrinkage/variation_bodies.hpp"

namespace mrirecon::shrinkage {

[[maybe_unused]] const bool variation_added =
    cuda::add_bodies<Primal<1>, Primal<2>, Primal<3>, Ascend<1>, Ascend<2>, Ascend<3>>();

}  // namespace mrirecon::shrinkage
