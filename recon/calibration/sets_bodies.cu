#include "primitives/core/cuda.cuh"
#include "recon/calibration/sets_bodies.hpp"

namespace mrirecon::espirit {

[[maybe_unused]] const bool sets_added = cuda::add_bodies<BlendPairs, JoinSets>();

}  // namespace mrirecon::espirit
