#include "recon/regularisers/regulariser.hpp"

namespace mrirecon {

/// The l1 norm of Haar wavelet details, averaged over every shift of the image.
Regulariser wavelet_regulariser() {
  static constexpr auto spec = [](const Unknowns& x) {
    return WaveletShrinkage::Spec{x.shape, x.frames, x.long_axes() == 3 ? 2 : 3};
  };
  return {.name = "wavelet",
          .shrinkage = [](const Unknowns& x) -> std::unique_ptr<Shrinkage> {
            return plan_wavelet_shrinkage(x.device, spec(x));
          },
          .footprint = [](const Unknowns& x) { return wavelet_footprint(x.device, spec(x)); },
          .lambda_per_noise = 1.0 / 3};
}

}  // namespace mrirecon
