#include "pipelines/pipeline.hpp"
#include "recon/imaging/noise_maps.hpp"
#include "recon/imaging/sense_model.hpp"

namespace mrirecon {
namespace {

Method sense(const Request& request) {
  const Options& options = request.options;
  if (!options.regularizers.empty() && regulariser_named(options.regularizers.front().name).is_sparse())
    throw Error("--regularizer {} is for --pipeline cs", options.regularizers.front().name);
  const Objective objective = choose_objective(request, request.has_prior ? "smooth" : "l2");
  Needs needs = needs_of(objective, request);
  // Two sets are defined only up to a mixing in each voxel, so differences between voxels mean nothing.
  if (objective.penalty.name() == "l2" && !request.has_maps && !request.has_field && request.channels > 1 &&
      request.layout.roles.multiband == 1 && !request.layout.has_shot_phases())
    needs.calibration.map_sets = options.map_sets;

  const auto plan = [objective, options](const Task& task) {
    return with_noise_maps(solve_sense(objective, options, task), options, task);
  };
  return {needs, image_series(request), plan};
}

}  // namespace

Pipeline sense_pipeline() {
  return {"sense", "CG-SENSE on any trajectory, with coil maps estimated from the scan", sense};
}

/// `sense` takes a field map if there is one. Under this name it insists on one, which a server then finds for it.
Pipeline b0_pipeline() {
  return {.name = "b0",
          .summary = "sense with the off-resonance of --field-map in its model",
          .method = sense,
          .field_map = FieldMapUse::required};
}

}  // namespace mrirecon
