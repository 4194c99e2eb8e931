#include "primitives/core/cuda.cuh"
#include "recon/imaging/shot_phases_bodies.hpp"

namespace mrirecon::shots {

[[maybe_unused]] const bool added = cuda::add_bodies<Turn>();

}  // namespace mrirecon::shots
