#include "pipelines/pipeline.hpp"
#include "recon/imaging/noise_maps.hpp"
#include "recon/imaging/sense_model.hpp"

namespace mrirecon {
namespace {

Method compressed_sensing(const Request& request) {
  const Options& options = request.options;
  if (!options.regularizers.empty() && !options.regularizers.front().regulariser().is_sparse())
    throw Error("compressed sensing takes no --regularizer {}; use --pipeline sense",
                options.regularizers.front().name);
  const Objective objective = choose_objective(request, request.layout.motion_states > 1 ? "temporal-tv" : "wavelet");

  const auto plan = [objective, options](const Task& task) {
    return with_noise_maps(solve_sense(objective, options, task), options, task);
  };
  return {needs_of_sense(objective, request), image_series(request), plan};
}

}  // namespace

Pipeline cs_pipeline() { return {"cs", "Compressed-sensing SENSE, by default with wavelets", compressed_sensing}; }

}  // namespace mrirecon
