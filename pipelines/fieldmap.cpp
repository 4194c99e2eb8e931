#include "pipelines/pipeline.hpp"
#include "recon/fitting/smoothing.hpp"
#include "recon/imaging/contrasts.hpp"

namespace mrirecon {
namespace {

constexpr OwnOption smoothing{"smoothing", "How much an estimated field map is smoothed (default: follows the noise)",
                              OwnOption::Kind::number, 0, 1e4};

Method fieldmap(const Request& request) {
  if (request.options.field_units > FieldUnits::hertz)
    throw Error("--field-units is for an image given with --field-map; the fieldmap pipeline writes Hz");
  const ContrastImaging contrasts = contrast_imaging(request, FittedPart::phase);
  const std::vector<double> times_ms = contrast_times(request, ContrastKind::echo, 2, "a field map");
  const std::optional<float> strength = smoothing.in<double>(request.options);

  const auto plan = [=, sign = request.layout.field_factor](const Task& task) {
    const Imaging imaging = contrasts.plan(task);
    const auto run = [=, &batch = task.batch, &context = task.context] {
      std::vector<Complex> echoes = imaging.run(batch.frames, context).to_host();
      const Index size = voxels(batch.shape);
      std::vector<float> hertz;
      for (Index slice = 0; slice < batch.slices; ++slice) {
        std::vector<Complex> own;
        for (Index first = slice * size; batch.slices > 1 && first < std::ssize(echoes); first += batch.frame_voxels())
          own.insert(own.end(), echoes.begin() + first, echoes.begin() + first + size);
        const std::vector<float> map = context.timed("fit", [&] {
          FieldEstimate estimate =
              fit_echo_phases(batch, batch.by_frame(times_ms), own.empty() ? echoes : own, context.journal);
          return smooth_field(context.device, batch.shape, std::move(estimate), strength, context.journal);
        });
        hertz.insert(hertz.end(), map.begin(), map.end());
      }
      echoes.resize(hertz.size());
      return std::vector<Images>{real_images(hertz, sign), {std::move(echoes), batch.image_scale}};
    };
    return Work{[=] {
                  return imaging.footprint() + on_host<Complex>(task.batch.elements()) +
                         smoothing_footprint(task.batch.shape);
                },
                run};
  };
  return {contrasts.needs,
          map_series(request, {{"", "field map, Hz", Values::real, "Hz"}, {"magnitude", "field map's magnitude"}}),
          plan};
}

}  // namespace

Pipeline fieldmap_pipeline() {
  return {.name = "fieldmap",
          .summary = "Off-resonance in Hz, from two or more echoes",
          .method = fieldmap,
          .options = {smoothing},
          .field_map = FieldMapUse::refused,
          .fits = ContrastKind::echo};
}

}  // namespace mrirecon
