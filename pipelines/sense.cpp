#include "pipelines/pipeline.hpp"
#include "recon/imaging/finishing.hpp"
#include "recon/imaging/least_squares.hpp"
#include "recon/imaging/noise_maps.hpp"

namespace mrirecon {
namespace {

Method sense(const Request& request) {
  const Options& options = request.options;
  if (!options.regularizers.empty() && regulariser_named(options.regularizers.front().name).is_sparse())
    throw Error("--regularizer {} is for --pipeline cs", options.regularizers.front().name);
  const Objective objective = choose_objective(request, request.has_prior ? "smooth" : "l2");
  Needs needs = needs_of(objective, request);
  // Two sets are defined only up to a mixing in each voxel, so differences between voxels mean nothing.
  if (objective.penalty.name() == "l2" && !request.has_maps && !request.has_field && request.channels > 1)
    needs.calibration.map_sets = options.map_sets;

  const auto plan = [objective, options](const Task& task) {
    const Imaging solved = least_squares(sense_encoding(task), objective, task, DirectUnfolding(task));
    return with_noise_maps(at_echo_time(restore_partial_fourier(solved, options, task), options, task), options, task);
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
