#include "pipelines/pipeline.hpp"
#include "recon/fitting/diffusion.hpp"
#include "recon/fitting/relaxation.hpp"
#include "recon/imaging/contrasts.hpp"

namespace mrirecon {
namespace {

constexpr const char* diffusivity_units = "um^2/ms";

DiffusionFit fit_for(const ScanHeader& header, std::span<const FrameKey> images) {
  std::vector<DiffusionWeighting> table;
  for (const FrameKey& key : images) {
    const std::optional<DiffusionWeighting> entry = weighting_of(header, key);
    if (!entry) throw Error("an ADC map needs the b-value and direction of every image, which the scan's header lacks");
    table.push_back(*entry);
  }
  return DiffusionFit(table);
}

Method adc(const Request& request) {
  const ContrastImaging contrasts = contrast_imaging(request, FittedPart::brightness);
  std::vector<FrameKey> first = request.layout.frames;
  std::erase_if(first,
                [&](const FrameKey& key) { return key.but_contrast() != request.layout.frames[0].but_contrast(); });
  std::vector<Series> maps{{"", "ADC", Values::real, diffusivity_units}};
  const bool has_tensor = fit_for(request.source.header, first).has_tensor();
  request.journal.note("tensor", has_tensor ? "fitted" : "not fitted, since MD and FA need six directions");
  if (has_tensor) {
    maps.push_back({"md", "mean diffusivity", Values::real, diffusivity_units});
    maps.push_back({"fa", "fractional anisotropy", Values::real, "1"});
  }

  const ScanHeader table{.diffusion = request.source.header.diffusion,
                         .diffusion_counter = request.source.header.diffusion_counter};
  const auto plan = [contrasts, table, count = std::ssize(maps)](const Task& task) {
    const Imaging imaging = contrasts.plan(task);
    const auto run = [=, &batch = task.batch, &context = task.context] {
      std::vector<FrameKey> keys(batch.labels.size());
      std::ranges::transform(batch.labels, keys.begin(), &FrameLabel::key);
      const DiffusionFit fit = fit_for(table, keys);
      if (count > 1 && !fit.has_tensor())
        context.journal.warn("tensor", "some images lack directions that the first has, so their MD and FA are 0");
      const std::vector<Complex> images = imaging.run(batch.frames, context).to_host();
      const std::vector<float> values =
          context.timed("fit", [&] { return fit.maps(images, image_noise(batch, context.planner)); });
      std::vector<Images> made;
      for (Index i = 0; i < count; ++i)
        made.push_back(real_images(std::span(values).subspan(i * batch.frame_voxels(), batch.frame_voxels()), 1));
      return made;
    };
    return Work{
        [=] { return imaging.footprint() + on_host<Complex>(task.batch.elements() + 6 * task.batch.frame_voxels()); },
        run};
  };
  return {contrasts.needs, map_series(request, maps), plan};
}

}  // namespace

Pipeline adc_pipeline() {
  return {.name = "adc",
          .summary = "The apparent diffusion coefficient, and with six directions mean diffusivity and FA",
          .method = adc,
          .fits = ContrastKind::diffusion};
}

}  // namespace mrirecon
