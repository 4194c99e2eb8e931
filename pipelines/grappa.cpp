#include "recon/calibration/grappa.hpp"
#include "pipelines/pipeline.hpp"
#include "recon/calibration/slice_grappa.hpp"
#include "recon/imaging/combination.hpp"
#include "recon/imaging/noise_maps.hpp"
#include "recon/imaging/slice_by_slice.hpp"

namespace mrirecon {
namespace {

/// Separates a slice from any that were excited with it, and then fills in its skipped lines.
LineFilling filling_of(const Task& task, Index slice, std::optional<float> lambda) {
  Device& device = task.context.device;
  const Index slices = task.batch.slices;
  const auto fill = [&device, &all = task.known, slice, slices, lambda](const Frame& frame, Journal& journal) {
    const Calibration& known = all.of_slice(slice);
    Grappa& in_plane = known.cache.get<Grappa>(std::ref(device), known.block, lambda);
    if (slices == 1 || frame.sampling->outline() != nullptr) return in_plane.fill(frame, journal);
    return in_plane.fill(
        all.cache.get<SliceGrappa>(std::ref(device), std::cref(all), lambda).separate(frame, slice, journal), journal);
  };
  const auto footprint = [&device, slices](const Frame& frame) {
    return Grappa::footprint(device, frame) + (slices > 1 ? SliceGrappa::footprint(device, frame) : Footprint{});
  };
  return {fill, footprint};
}

Method grappa(const Request& request) {
  if (!request.layout.cartesian) throw Error("GRAPPA needs Cartesian or EPI lines; use --pipeline sense");
  const CoilCombination combination = choose_combination(request);
  warn_of_acceleration(request.gaps, request.channels, request.journal);
  check_unfolding(request.source, request.layout, request.gaps, request.channels, request.journal);
  Needs needs = needs_of(combination, request);
  needs.calibration.coil_maps = needs.calibration.coil_maps || request.options.leakage;
  needs.calibration.block_of = Grappa::block_of;
  needs.compresses = request.layout.roles.multiband == 1;
  needs.options.insert("lambda");

  const auto plan = [combination, options = request.options](const Task& task) {
    const Imaging images = slice_by_slice(task, [&](const Task& own, Index slice) {
      return combine_coil_images(combination, own, filling_of(task, slice, options.lambda));
    });
    return with_noise_maps(images, options, task);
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
