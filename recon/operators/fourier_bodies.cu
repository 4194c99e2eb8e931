#include "primitives/core/cuda.cuh"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon::encoding {

[[maybe_unused]] const bool fourier_added =
    cuda::add_bodies<RootOf, ApplyMaps<false>, ApplyMaps<true>, Recentre<true>, Recentre<false>, CopyLines<true>,
                     AddLines, CopyLines<false>, DivideByDensity, ShiftedWeights, PlaceSpread, SortByPartition<true>,
                     SortByPartition<false>, TakeFirstPartition, RepeatInPartitions>();

}  // namespace mrirecon::encoding
