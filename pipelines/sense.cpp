#include "pipelines/pipeline.hpp"
#include "recon/imaging/noise_maps.hpp"
#include "recon/imaging/sense_model.hpp"

namespace mrirecon {
namespace {

Method sense(const Request& request) {
  const Options& options = request.options;
  if (!options.regularizers.empty() && options.regularizers.front().regulariser().is_sparse())
    throw Error("--regularizer {} is for --pipeline cs", options.regularizers.front().name);
  // A strength that comes without a regulariser is Tikhonov's, as it is throughout the field.
  const Objective objective = choose_objective(request, request.has_prior ? "smooth"
                                                        : options.lambda  ? "l2"
                                                                          : "spectrum");
  Needs needs = needs_of_sense(objective, request);
  // Two sets are defined only up to a mixing in each voxel, so differences between voxels mean nothing.
  Objective of_two_sets = objective;
  of_two_sets.penalty.terms.front().regulariser = &regulariser_named("l2");
  const bool may_be_l2 = options.regularizers.empty() ? !request.has_prior : objective.penalty.name() == "l2";
  if (may_be_l2 && !request.has_maps && !request.has_field && request.channels > 1 &&
      request.layout.roles.multiband == 1 && !request.layout.has_shot_phases())
    needs.calibration.map_sets = options.map_sets;

  const auto plan = [objective, of_two_sets, options](const Task& task) {
    return with_noise_maps(solve_sense(task.known.maps.sets > 1 ? of_two_sets : objective, options, task), options,
                           task);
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
