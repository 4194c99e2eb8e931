#include "primitives/core/cuda.cuh"
#include "recon/operators/basis_bodies.hpp"

namespace mrirecon::subspace {

[[maybe_unused]] const bool added =
    cuda::add_bodies<Expand, Project, PairFactors, WeighByCurve, AddAlongCurve, LowerWeights, Frames>();

}  // namespace mrirecon::subspace
