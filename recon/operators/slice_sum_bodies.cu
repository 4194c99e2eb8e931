#include "primitives/core/cuda.cuh"
#include "recon/operators/slice_sum_bodies.hpp"

namespace mrirecon::slices {

[[maybe_unused]] const bool added = cuda::add_bodies<Turn<false, true, false>, Turn<true, false, false>,
                                                     Turn<false, true, true>, Turn<true, false, true>>();

}  // namespace mrirecon::slices
