#include "primitives/core/cuda.cuh"
#include "recon/imaging/partial_fourier_bodies.hpp"

namespace mrirecon::pocs {

[[maybe_unused]] const bool pocs_added = cuda::add_bodies<Project, KeepMeasured, KeepMagnitude>();

}  // namespace mrirecon::pocs
