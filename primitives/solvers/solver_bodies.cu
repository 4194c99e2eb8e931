#include "primitives/core/cuda.cuh"
#include "primitives/solvers/solver_bodies.hpp"

namespace mrirecon::fista {

[[maybe_unused]] const bool fista_added = cuda::add_bodies<Disturb, Descend, Advance, Subtract, HandOver>();

}  // namespace mrirecon::fista
