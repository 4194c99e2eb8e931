#include "pipelines/pipeline.hpp"
#include "recon/solver/least_squares.hpp"
#include "recon/solver/prior.hpp"

namespace mrirecon {
namespace {

Buffer<Complex> run(const WorkUnit& unit, Context& context) {
  const Options& options = context.options;
  context.journal.note("fourier", name_of(options.fourier));
  context.journal.note("voxel_basis", name_of(options.voxel_basis));
  context.journal.note("regularizer", name_of(options.regularizer));

  const CoilMaps maps =
      context.timed("coil_maps", [&] { return coil_maps_for(context.device, unit, context.journal); });
  Encoding encoding = context.timed("plan", [&] {
    Encoding planned(context.device, context.planner.plan(unit.frames), maps.sensitivities.data(), unit.channels);
    if (is_toeplitz(options.fourier)) planned.embed_toeplitz();
    return planned;
  });
  const auto levels = context.timed("check", [&] { return measure_signal(unit, encoding); });
  const bool with_prior = !unit.anatomy.empty();
  const CsrMatrix prior = context.timed("plan", [&] {
    return with_prior ? prior_matrix(context.device, unit.shape, unit.anatomy, context.journal) : CsrMatrix{};
  });
  const Penalty penalty(context.device, unit.shape, options.regularizer, choose_lambdas(levels, options, with_prior),
                        maps, with_prior ? &prior : nullptr);
  return solve_least_squares(unit, encoding, penalty, levels, context);
}

}  // namespace

Pipeline sense_pipeline() {
  return {"sense", "CG-SENSE on any trajectory, with coil maps estimated from the scan", run,
          [](const Options& /*options*/, bool /*maps_supplied*/) { return true; }, true};
}

}  // namespace mrirecon
