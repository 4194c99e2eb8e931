#include "primitives/core/cuda.cuh"
#include "recon/fitting/fit_bodies.hpp"

namespace mrirecon::relaxometry {

[[maybe_unused]] const bool fit_added = cuda::add_bodies<Fit<Decay>, Fit<Recovery>>();

}  // namespace mrirecon::relaxometry
