#include "primitives/core/cuda.cuh"
#include "primitives/vector/channels_bodies.hpp"

namespace mrirecon::vector {

[[maybe_unused]] const bool channels_added = cuda::add_bodies<AddChannels, Normalise>();

}  // namespace mrirecon::vector
