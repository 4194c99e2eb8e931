#include "pipelines/pipeline.hpp"
#include "recon/coil_maps/coil_maps.hpp"
#include "recon/encoding/encoding.hpp"

namespace mrirecon {
namespace {

bool combines_by_maps(const Options& options, bool maps_supplied) {
  return options.combination == Combination::automatic ? maps_supplied : options.combination == Combination::maps;
}

bool uses_maps(const Options& options, bool maps_supplied) {
  return options.keep_phase || combines_by_maps(options, maps_supplied);
}

Buffer<Complex> run(const WorkUnit& unit, Context& context) {
  const Options& options = context.options;
  const bool supplied = !unit.supplied_maps.empty();
  const bool by_maps = combines_by_maps(options, supplied);
  context.journal.note("combination", name_of(by_maps ? Combination::maps : Combination::root_sum_of_squares));
  const CoilMaps maps = context.timed("coil_maps", [&] {
    return uses_maps(options, supplied) ? coil_maps_for(context.device, unit, context.journal) : CoilMaps{};
  });
  Encoding encoding = context.timed("plan", [&] {
    return Encoding(context.device, context.planner.plan(unit.frames), maps.sensitivities.data(), unit.channels);
  });
  return context.timed("adjoint", [&] {
    if (by_maps) return encoding.combine_by_maps(unit.frames);
    return options.keep_phase ? encoding.root_sum_of_squares_with_phase(unit.frames)
                              : encoding.root_sum_of_squares(unit.frames);
  });
}

}  // namespace

Pipeline direct_pipeline() {
  return {"direct", "FFT or density-compensated gridding, then coil combination", run, uses_maps, false};
}

}  // namespace mrirecon
