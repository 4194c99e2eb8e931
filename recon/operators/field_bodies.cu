#include "primitives/core/cuda.cuh"
#include "recon/operators/field_bodies.hpp"

namespace mrirecon::field {

[[maybe_unused]] const bool field_added =
    cuda::add_bodies<TermWeights, TermPhases, Multiply<false, false>, Multiply<false, true>, Multiply<true, false>,
                     Multiply<true, true>>();

}  // namespace mrirecon::field
