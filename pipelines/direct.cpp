#include "pipelines/coil_images.hpp"

namespace mrirecon {

Pipeline direct_pipeline() {
  return {"direct", "FFT or density-compensated gridding, then coil combination",
          [](const Batch& batch, Context& context) { return combine_coil_images(batch, context); },
          combination_uses_maps, false};
}

}  // namespace mrirecon
