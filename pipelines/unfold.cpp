#include "pipelines/unfold.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipelines/aliasing.hpp"
#include "recon/field/field_coil_maps.hpp"
#include "recon/noise/noise_maps.hpp"
#include "recon/partial_fourier/pocs.hpp"
#include "recon/solver/compressed_sensing.hpp"
#include "recon/solver/least_squares.hpp"
#include "recon/solver/prior.hpp"

namespace mrirecon {
namespace {

void choose_normal_form(Encoding& encoding, bool with_field, Index sets, Context& context) {
  FourierMethod method = context.options.fourier;
  // With a field the exact sums have no convolution to offer.
  bool embeds = is_toeplitz(method) && !(with_field && method == FourierMethod::exact);
  if (embeds && (sets > 1 || encoding.field_toeplitz_bytes() > context.spare_bytes)) {
    context.journal.note("fourier_reason", sets > 1 ? "two sets of maps have no Toeplitz form"
                                                    : "the Toeplitz form does not fit the memory");
    if (method != FourierMethod::exact) method = FourierMethod::nufft;
    embeds = false;
  }
  context.journal.note("fourier", name_of(method));
  if (embeds) encoding.embed_toeplitz();
}

std::string regularizer_name(const Options& options) {
  std::vector<std::string> names;
  for (const SparseTerm& term : options.sparsity) names.push_back(name_of(term.kind));
  return names.empty() ? name_of(options.regularizer) : fmt::format("{}", fmt::join(names, ","));
}

}  // namespace

std::vector<Images> unfold(const WorkUnit& unit, Context& context, Strength strength) {
  const Options& options = context.options;
  context.journal.note("voxel_basis", name_of(options.voxel_basis));
  context.journal.note("regularizer", regularizer_name(options));

  const auto field = plan_off_resonance(unit, context);
  const CoilMaps maps =
      context.timed("coil_maps", [&] { return coil_maps_under(field.get(), unit, options.map_sets, context); });
  const auto transforms = context.timed("plan", [&] { return context.planner.plan(unit.frames); });
  Encoding encoding = context.timed("plan", [&] {
    Encoding planned(context.device, transforms, maps.sensitivities.data(), unit.channels, maps.sets, field.get());
    choose_normal_form(planned, field != nullptr, maps.sets, context);
    return planned;
  });
  const auto levels = context.timed("check", [&] { return measure_signal(unit, encoding); });
  const bool with_prior = !unit.anatomy.empty();
  const CsrMatrix prior = context.timed("plan", [&] {
    return with_prior ? prior_matrix(context.device, unit.shape, unit.anatomy, context.journal) : CsrMatrix{};
  });
  const bool sparse = !options.sparsity.empty();
  if (!sparse && !with_prior)
    context.timed("check", [&] { warn_of_thin_trajectories(transforms, unit.channels, context.journal); });
  std::vector<float> lambdas = sparse ? std::vector<float>(levels.size()) : choose_lambdas(levels, options, with_prior);
  if (strength == Strength::alike) std::ranges::fill(lambdas, std::ranges::min(lambdas));
  const Penalty penalty(context.device, unit.shape, options.regularizer, lambdas, maps, with_prior ? &prior : nullptr);
  // The phase of an image that is joined from two sets jumps at the fold, and so cannot guide partial Fourier.
  PartialFourier partial_fourier(context.device, maps.sets == 1 ? options.partial_fourier : PartialFourierMethod::zero,
                                 context.journal);

  const auto solve = [&](std::span<const Frame> frames, Context& own) {
    const Index size = voxels(unit.shape);
    const auto minimise = [&](const Buffer<Complex>& b) {
      return sparse ? solve_sparse(b, encoding, penalty, levels, strength == Strength::alike, own)
                    : solve_least_squares(b, encoding, penalty, own);
    };
    Buffer<Complex> images =
        join_sets(own.device, maps, size, solve_and_judge(unit, frames, encoding, levels, own, minimise));
    for (Index f = 0; f < std::ssize(frames); ++f)
      partial_fourier.restore(frames[f].sampling, images.data() + f * size, 1);
    if (field) field->rewind(images.data(), std::ssize(frames), options.echo_time_ms / 1000);
    return images;
  };
  return make_images(unit, context, {solve});
}

}  // namespace mrirecon
