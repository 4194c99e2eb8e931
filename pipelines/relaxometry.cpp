#include "pipelines/pipeline.hpp"
#include "recon/checks/relaxation_maps.hpp"
#include "recon/fitting/relaxation.hpp"
#include "recon/imaging/contrasts.hpp"
#include "recon/imaging/subspace.hpp"

namespace mrirecon {
namespace {

constexpr OwnOption look_locker{"look-locker", "Correct T1 for the excitations that sampled the recovery"};

std::vector<Images> fit_maps(const Buffer<Complex>& contrasts, Relaxation relaxation,
                             const std::vector<double>& times_ms, const Task& task) {
  const Batch& batch = task.batch;
  Context& context = task.context;

  const float noise = context.timed("check", [&] { return image_noise(batch, context.planner); });
  context.journal.note("image_noise", double{noise} * batch.image_scale);
  // Spokes and spirals leave streaks in the air.
  const float artefacts = batch.frames.front().sampling->is_cartesian() ? 0.01F : 0.05F;
  const std::vector<float> maps = context.timed("fit", [&] {
    return fit_relaxation(context.device, relaxation, times_ms, noise, contrasts, artefacts).to_host();
  });
  check_relaxation_maps(batch, contrasts.to_host(), maps, context.journal);

  std::vector<Images> made;
  for (const float scale : {1.0F, batch.image_scale, batch.image_scale, 1.0F})
    made.push_back(real_images(std::span(maps).subspan(made.size() * maps.size() / 4, maps.size() / 4), scale));
  return made;
}

/// Each contrast is made by itself.
Method from_images(const Request& request, Relaxation relaxation, const std::vector<double>& times_ms) {
  const ContrastImaging contrasts = contrast_imaging(request, FittedPart::brightness);
  const auto plan = [=](const Task& task) {
    const Imaging imaging = contrasts.plan(task);
    const Index size = task.batch.frame_voxels();
    const auto footprint = [=] {
      return imaging.footprint() + relaxation_footprint(size, std::ssize(task.batch.frames)) +
             on_host<Complex>(task.batch.elements() + 7 * size);
    };
    return Work{footprint, [=] {
                  return fit_maps(imaging.run(task.batch.frames, task.context), relaxation,
                                  task.batch.by_frame(times_ms), task);
                }};
  };
  return {contrasts.needs, {}, plan};
}

/// All are solved together, in the span of the model's curves, and some of the frames that result are fitted.
Method from_subspace(const Request& request, Relaxation relaxation, std::vector<double> times_ms) {
  times_ms.resize(count_contrasts(request.layout));
  const Subspace space(
      request, principal_curves(relaxation_curves(relaxation, times_ms), basis_size(request, {3, 6, 0.004})), "llr");
  const std::vector<std::uint16_t> fitted = spread_contrasts(std::ssize(times_ms), 32);
  std::vector<double> fitted_ms(fitted.size());
  std::ranges::transform(fitted, fitted_ms.begin(), [&](std::uint16_t contrast) { return times_ms[contrast]; });
  const auto plan = [=](const Task& task) {
    const Imaging imaging = space.plan(task);
    const Index elements = std::ssize(fitted) * task.batch.frame_voxels();
    const auto footprint = [=] {
      return imaging.footprint() + held<Complex>(elements) +
             relaxation_footprint(task.batch.frame_voxels(), std::ssize(fitted)) +
             on_host<Complex>(elements + 7 * task.batch.frame_voxels());
    };
    return Work{footprint, [=, &context = task.context] {
                  return fit_maps(space.frames(context.device, imaging.run(task.batch.frames, context), fitted),
                                  relaxation, fitted_ms, task);
                }};
  };
  Needs needs = space.needs;
  needs.options.insert("coefficients");
  return {needs, {}, plan};
}

/// `is_real` says that the phase does not change from contrast to contrast, so that a real basis can hold the signal.
Method relaxometry(const Request& request, const std::string& name, Relaxation relaxation, bool is_real) {
  const bool decays = relaxation == Relaxation::decay;
  const std::vector<double> times_ms = contrast_times(request, decays ? ContrastKind::echo : ContrastKind::inversion,
                                                      decays ? 2 : 3, "a " + name + " map");
  const bool is_joint = is_real && (request.options.coefficients || contrasts_need_each_other(request));
  Method method = is_joint ? from_subspace(request, relaxation, times_ms) : from_images(request, relaxation, times_ms);
  method.series = map_series(request, {{"", name + ", ms", Values::real, "ms"},
                                       {"m0", "M0 of " + name},
                                       {"residual", "residual of " + name},
                                       {"error", "standard error of " + name + ", ms", Values::real, "ms"}});
  return method;
}

Method t1(const Request& request) {
  const bool is_driven = look_locker.in<bool>(request.options).value_or(false);
  request.journal.note("look_locker", is_driven);
  return relaxometry(request, "T1", is_driven ? Relaxation::look_locker : Relaxation::recovery, true);
}

Method t2(const Request& request) { return relaxometry(request, "T2", Relaxation::decay, true); }
Method t2star(const Request& request) { return relaxometry(request, "T2*", Relaxation::decay, false); }

}  // namespace

Pipeline t1_pipeline() {
  return {.name = "t1",
          .summary = "T1 in ms, from three or more inversion times",
          .method = t1,
          .options = {look_locker},
          .fits = ContrastKind::inversion};
}

Pipeline t2_pipeline() {
  return {.name = "t2", .summary = "T2 in ms, from two or more spin echoes", .method = t2, .fits = ContrastKind::echo};
}

Pipeline t2star_pipeline() {
  return {.name = "t2star",
          .summary = "T2* in ms, from two or more gradient echoes",
          .method = t2star,
          .fits = ContrastKind::echo};
}

}  // namespace mrirecon
