#include "primitives/algebra/elementary.hpp"
#include "recon/regularisers/prior.hpp"
#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// The squared differences between neighbours, which an anatomical prior weights down across its edges.
Regulariser smooth_regulariser() {
  const auto gram = [](const Unknowns& x, const std::vector<float>& lambdas) {
    return Regulariser::Gram{
        .rest = x.anatomy != nullptr
                    ? edge_weighted_roughness(x.device, x.axes, x.shape, *x.anatomy, x.by_part(lambdas), x.journal)
                    : roughness(x.device, x.axes, x.shape, x.by_part(lambdas)),
        .typical = lambdas};
  };
  return {.name = "smooth", .quadratic = gram, .usual_lambda = lambda_for_noise, .takes_prior = true};
}

}  // namespace mrirecon
