#include "pipelines/pipeline.hpp"
#include "recon/noise/noise_maps.hpp"
#include "recon/partial_fourier/pocs.hpp"
#include "recon/solver/least_squares.hpp"
#include "recon/solver/prior.hpp"

namespace mrirecon {
namespace {

std::vector<Images> run(const WorkUnit& unit, Context& context) {
  const Options& options = context.options;
  context.journal.note("fourier", name_of(options.fourier));
  context.journal.note("voxel_basis", name_of(options.voxel_basis));
  context.journal.note("regularizer", name_of(options.regularizer));

  const CoilMaps maps = context.timed(
      "coil_maps", [&] { return coil_maps_for(context.device, unit, options.map_sets, context.journal); });
  Encoding encoding = context.timed("plan", [&] {
    Encoding planned(context.device, context.planner.plan(unit.frames), maps.sensitivities.data(), unit.channels,
                     maps.sets);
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
  PartialFourier partial_fourier(context.device, options.partial_fourier, context.journal);

  const auto solve = [&](std::span<const Frame> frames, Context& own) {
    const Index size = voxels(unit.shape);
    Buffer<Complex> images =
        join_sets(own.device, maps, size, solve_least_squares(unit, frames, encoding, penalty, levels, own));
    for (Index f = 0; f < std::ssize(frames); ++f)
      partial_fourier.restore(frames[f].sampling, images.data() + f * size, 1);
    return images;
  };
  return make_images(unit, context, {solve});
}

}  // namespace

Pipeline sense_pipeline() {
  return {"sense", "CG-SENSE on any trajectory, with coil maps estimated from the scan", run,
          [](const Options& /*options*/, bool /*maps_supplied*/) { return true; }, true};
}

}  // namespace mrirecon
