#include "primitives/core/cuda.cuh"
#include "primitives/nufft/gridder_bodies.hpp"

namespace mrirecon::gridding {

[[maybe_unused]] const bool gridder_added = cuda::add_bodies<FirstCell, Scatter, FillRow>();

}  // namespace mrirecon::gridding
