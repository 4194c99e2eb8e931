#include "recon/calibration/grappa.hpp"

#include "pipelines/coil_images.hpp"

namespace mrirecon {
namespace {

std::vector<Images> run_grappa(const Batch& batch, Context& context) {
  Grappa grappa(context.device, batch.calibration(), context.options.lambda, context.journal);
  return combine_coil_images(batch, context, [&](const Frame& frame) { return grappa.fill(frame); });
}

}  // namespace

Pipeline grappa_pipeline() {
  return {"grappa",   "GRAPPA on regularly undersampled Cartesian or EPI data, then coil combination",
          run_grappa, combination_uses_maps,
          false,      true};
}

}  // namespace mrirecon
