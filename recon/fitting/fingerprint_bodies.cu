#include "primitives/core/cuda.cuh"
#include "recon/fitting/fingerprint_bodies.hpp"

namespace mrirecon::fingerprint {

[[maybe_unused]] const bool added = cuda::add_bodies<Simulate, Match>();

}  // namespace mrirecon::fingerprint
