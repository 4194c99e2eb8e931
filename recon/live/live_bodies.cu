#include "primitives/core/cuda.cuh"
#include "recon/live/live_bodies.hpp"

namespace mrirecon::live {

[[maybe_unused]] const bool live_added = cuda::add_bodies<Prepare>();

}  // namespace mrirecon::live
