#include "pipelines/pipeline.hpp"
#include "recon/solver/least_squares.hpp"

namespace mrirecon {
namespace {

Buffer<Complex> run(const WorkUnit& unit, Context& context) {
  const Options& options = context.options;
  const FourierMethod method = options.fourier == FourierMethod::automatic ? FourierMethod::toeplitz : options.fourier;
  context.journal.note("fourier", name_of(method));
  context.journal.note("regularizer", name_of(options.regularizer));

  const CoilMaps maps =
      context.timed("coil_maps", [&] { return coil_maps_for(context.device, unit, context.journal); });
  Encoding encoding = context.timed("plan", [&] {
    Encoding planned(context.device, context.planner.plan(unit.frames), maps.sensitivities.data(), unit.channels);
    if (method == FourierMethod::toeplitz) planned.embed_toeplitz();
    return planned;
  });
  const auto levels = context.timed("check", [&] { return measure_signal(unit, encoding); });
  const Penalty penalty(context.device, unit.shape, options.regularizer, choose_lambdas(levels, options), maps);
  return solve_least_squares(unit, encoding, penalty, levels, context);
}

}  // namespace

Pipeline sense_pipeline() {
  return {"sense", "CG-SENSE on any trajectory, with coil maps estimated from the scan", run,
          [](const Options& /*options*/, bool /*maps_supplied*/) { return true; }, true};
}

}  // namespace mrirecon
