#include "primitives/core/cuda.cuh"
#include "recon/calibration/espirit_bodies.hpp"

namespace mrirecon::espirit {

[[maybe_unused]] const bool espirit_added =
    cuda::add_bodies<SumSeries, AlignPhase, Refine<0>, Refine<1>, Refine<2>, Background>();

}  // namespace mrirecon::espirit
