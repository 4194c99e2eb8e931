#include "primitives/core/cuda.cuh"
#include "recon/regularisers/prior_bodies.hpp"

namespace mrirecon::prior {

[[maybe_unused]] const bool prior_added = cuda::add_bodies<Pick, FillRow>();

}  // namespace mrirecon::prior
