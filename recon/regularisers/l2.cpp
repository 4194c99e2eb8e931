#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// Tikhonov's: the squared norm of the image.
Regulariser l2_regulariser() {
  return {.name = "l2", .quadratic = [](const Unknowns& /*unknowns*/, const std::vector<float>& lambdas) {
            return Regulariser::Gram{lambdas};
          }};
}

}  // namespace mrirecon
