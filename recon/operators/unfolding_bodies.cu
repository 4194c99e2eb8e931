#include "primitives/core/cuda.cuh"
#include "recon/operators/unfolding_bodies.hpp"

namespace mrirecon::unfolding {

[[maybe_unused]] const bool added =
    cuda::add_bodies<AddProducts, Fold, Factorise, Substitute<false>, Substitute<true>, WeighLines>();

}  // namespace mrirecon::unfolding
