#include "primitives/core/cuda.cuh"
#include "recon/solver/penalty_bodies.hpp"

namespace mrirecon::penalty {

[[maybe_unused]] const bool added = cuda::add_bodies<AddDiagonal, UndoShrinkage, AddRoughness>();

}  // namespace mrirecon::penalty
