#include "primitives/core/cuda.cuh"
#include "recon/partial_fourier/pocs_bodies.hpp"

namespace mrirecon::pocs {

[[maybe_unused]] const bool pocs_added = cuda::add_bodies<Project, KeepMeasured>();

}  // namespace mrirecon::pocs
