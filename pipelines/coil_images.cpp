#include "pipelines/coil_images.hpp"

#include <algorithm>

#include "pipelines/aliasing.hpp"
#include "recon/encoding/combination.hpp"
#include "recon/field/field_coil_maps.hpp"
#include "recon/noise/noise_maps.hpp"

namespace mrirecon {
namespace {

bool combines_by_maps(const Options& options, bool maps_supplied) {
  if (options.combination != Combination::automatic) return options.combination == Combination::maps;
  // A root sum of squares that is given a phase does not have the same noise in both parts.
  return maps_supplied || (options.keep_phase && options.measures_noise());
}

}  // namespace

bool combination_uses_maps(const Options& options, bool maps_supplied) {
  return options.keep_phase || combines_by_maps(options, maps_supplied);
}

std::vector<Images> combine_coil_images(const WorkUnit& unit, Context& context,
                                        const std::function<Frame(const Frame&)>& fill) {
  Device& device = context.device;
  const bool supplied = !unit.supplied_maps.empty();
  const bool by_maps = combines_by_maps(context.options, supplied);
  const bool with_maps = combination_uses_maps(context.options, supplied);
  context.journal.note("combination", name_of(by_maps ? Combination::maps : Combination::root_sum_of_squares));
  const auto field = plan_off_resonance(unit, context);
  const CoilMaps maps = context.timed(
      "coil_maps", [&] { return with_maps ? coil_maps_under(field.get(), unit, 1, context) : CoilMaps{}; });
  PartialFourier partial_fourier(device, context.options.partial_fourier, context.journal);
  CoilCombiner combiner(device, unit.shape, unit.channels, maps, by_maps, partial_fourier, field.get());
  const auto transforms = context.timed(
      "plan", [&] { return context.planner.plan(std::span(unit.frames).first(fill ? 0 : unit.frames.size())); });
  context.timed("check", [&] { warn_of_thin_trajectories(transforms, 1, context.journal); });

  const auto run = [&](std::span<const Frame> frames, Context& own) {
    Buffer<Complex> images(device, std::ssize(frames) * voxels(unit.shape));
    for (Index f = 0; f < std::ssize(frames); ++f) {
      const Frame filled = fill ? own.timed("fill", [&] { return fill(frames[f]); }) : Frame{};
      const auto fourier = fill ? own.planner.plan({&filled, 1}).front() : transforms[f];
      own.timed("adjoint", [&] {
        combiner.combine(*fourier, fill ? filled : frames[f], frames[f].sampling,
                         images.data() + f * voxels(unit.shape));
      });
    }
    if (field && with_maps) field->rewind(images.data(), std::ssize(frames), own.options.echo_time_ms / 1000);
    return images;
  };
  const bool plain = !fill && std::ranges::none_of(unit.frames, [&](const Frame& frame) {
    return partial_fourier.applies(frame.sampling);
  });
  return make_images(unit, context, {run, by_maps, plain});
}

}  // namespace mrirecon
