#include "pipelines/pipeline.hpp"
#include "recon/coil_maps/coil_maps.hpp"
#include "recon/encoding/encoding.hpp"

namespace mrirecon {
namespace {

bool combines_by_maps(const Options& options, bool maps_supplied) {
  if (options.combination != Combination::automatic) return options.combination == Combination::maps;
  return options.keep_phase || maps_supplied;
}

Buffer<Complex> run(const WorkUnit& unit, Context& context) {
  const bool by_maps = combines_by_maps(context.options, !unit.supplied_maps.empty());
  context.journal.note("combination", name_of(by_maps ? Combination::maps : Combination::root_sum_of_squares));
  const CoilMaps maps = context.timed(
      "coil_maps", [&] { return by_maps ? coil_maps_for(context.device, unit, context.journal) : CoilMaps{}; });
  Encoding encoding = context.timed("plan", [&] {
    return Encoding(context.device, context.planner.plan(unit.frames), maps.sensitivities.data(), unit.channels);
  });
  return context.timed("adjoint", [&] {
    return by_maps ? encoding.combine_by_maps(unit.frames) : encoding.root_sum_of_squares(unit.frames);
  });
}

}  // namespace

Pipeline direct_pipeline() {
  return {"direct", "FFT or density-compensated gridding, then coil combination", run, combines_by_maps, false};
}

}  // namespace mrirecon
