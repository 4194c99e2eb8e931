#include "primitives/core/cuda.cuh"
#include "recon/imaging/combination_bodies.hpp"

namespace mrirecon::encoding {

[[maybe_unused]] const bool coil_added = cuda::add_bodies<SquareRoot, TakePhase, DivideByPower>();

}  // namespace mrirecon::encoding
