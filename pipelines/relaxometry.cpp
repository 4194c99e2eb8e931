#include "pipelines/pipeline.hpp"
#include "recon/checks/relaxation_maps.hpp"
#include "recon/fitting/relaxation.hpp"
#include "recon/imaging/contrasts.hpp"

namespace mrirecon {
namespace {

constexpr OwnOption look_locker{"look-locker", "Correct T1 for the excitations that sampled the recovery"};

std::vector<Images> fit_maps(const Imaging& imaging, Relaxation relaxation, const std::vector<double>& times_ms,
                             const Task& task) {
  const Batch& batch = task.batch;
  Context& context = task.context;
  const Buffer<Complex> contrasts = imaging.run(batch.frames, context);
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

Method relaxometry(const Request& request, const std::string& name, Relaxation relaxation) {
  const ContrastImaging contrasts = contrast_imaging(request, FittedPart::brightness);
  const bool decays = relaxation == Relaxation::decay;
  const std::vector<double> times_ms = contrast_times(request, decays ? ContrastKind::echo : ContrastKind::inversion,
                                                      decays ? 2 : 3, "a " + name + " map");

  const auto plan = [=](const Task& task) {
    const Imaging imaging = contrasts.plan(task);
    const Index size = task.batch.frame_voxels();
    const auto footprint = [=] {
      return imaging.footprint() + relaxation_footprint(size, std::ssize(task.batch.frames)) +
             on_host<Complex>(task.batch.elements() + 7 * size);
    };
    return Work{footprint, [=] { return fit_maps(imaging, relaxation, task.batch.by_frame(times_ms), task); }};
  };
  return {contrasts.needs,
          map_series(request, {{"", name + ", ms", Values::real, "ms"},
                               {"m0", "M0 of " + name},
                               {"residual", "residual of " + name},
                               {"error", "standard error of " + name + ", ms", Values::real, "ms"}}),
          plan};
}

Method t1(const Request& request) {
  const bool is_driven = look_locker.in<bool>(request.options).value_or(false);
  request.journal.note("look_locker", is_driven);
  return relaxometry(request, "T1", is_driven ? Relaxation::look_locker : Relaxation::recovery);
}

Method t2(const Request& request) { return relaxometry(request, "T2", Relaxation::decay); }
Method t2star(const Request& request) { return relaxometry(request, "T2*", Relaxation::decay); }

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
