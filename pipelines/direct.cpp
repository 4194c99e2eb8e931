#include "pipelines/pipeline.hpp"
#include "recon/imaging/combination.hpp"
#include "recon/imaging/finishing.hpp"
#include "recon/imaging/noise_maps.hpp"

namespace mrirecon {
namespace {

Method direct(const Request& request) {
  if (request.layout.roles.multiband > 1)
    throw Error("the direct pipeline cannot separate simultaneous slices (multiband); use --pipeline sense or grappa");
  const CoilCombination combination = choose_combination(request);
  warn_of_zero_filling(request.gaps, request.pipeline, request.journal);

  const auto plan = [combination, options = request.options](const Task& task) {
    Imaging images = combine_coil_images(combination, task);
    if (combination.by_maps || combination.with_phase) images = at_echo_time(images, options, task);
    return with_noise_maps(images, options, task);
  };
  return {needs_of(combination, request), image_series(request), plan};
}

}  // namespace

Pipeline direct_pipeline() { return {"direct", "FFT or density-compensated gridding, then coil combination", direct}; }

}  // namespace mrirecon
