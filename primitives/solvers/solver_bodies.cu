#include "primitives/core/cuda.cuh"
#include "primitives/solvers/solver_bodies.hpp"

namespace mrirecon::solvers {

[[maybe_unused]] const bool solvers_added =
    cuda::add_bodies<AddShifted, TakeFirstResidual, ScaleAndAddNoise, GradientStep, MomentumStep, DykstraStep>();

}  // namespace mrirecon::solvers
