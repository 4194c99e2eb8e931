#include "primitives/core/cuda.cuh"
#include "recon/solver/penalty_bodies.hpp"

namespace mrirecon::penalty {

[[maybe_unused]] const bool penalty_added = cuda::add_bodies<AddDiagonal, UndoShrinkage, AddRoughness>();

}  // namespace mrirecon::penalty
