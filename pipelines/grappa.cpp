#include "recon/calibration/grappa.hpp"
#include "pipelines/pipeline.hpp"
#include "recon/imaging/combination.hpp"
#include "recon/imaging/noise_maps.hpp"

namespace mrirecon {
namespace {

Method grappa(const Request& request) {
  if (!request.layout.cartesian) throw Error("GRAPPA needs Cartesian or EPI lines; use --pipeline sense");
  const CoilCombination combination = choose_combination(request);
  warn_of_acceleration(request.gaps, request.channels, request.journal);
  Needs needs = needs_of(combination, request);
  needs.calibration.block_of = Grappa::block_of;
  needs.compresses = true;
  needs.options.insert("lambda");

  const auto plan = [combination, options = request.options](const Task& task) {
    Device& device = task.context.device;
    const auto fill = [&device, &known = task.known, lambda = options.lambda](const Frame& frame, Journal& journal) {
      return known.kept<Grappa>(std::ref(device), known.block, lambda).fill(frame, journal);
    };
    const auto footprint = [&device](const Frame& frame) { return Grappa::footprint(device, frame); };
    return with_noise_maps(combine_coil_images(combination, task, {fill, footprint}), options, task);
  };
  return {needs, image_series(request), plan};
}

}  // namespace

Pipeline grappa_pipeline() {
  return {.name = "grappa",
          .summary = "GRAPPA on regularly undersampled Cartesian or EPI data, then coil combination",
          .method = grappa,
          .field_map = FieldMapUse::refused};
}

}  // namespace mrirecon
