#include "recon/imaging/contrasts.hpp"
#include "recon/fitting/smoothing.hpp"

namespace mrirecon {
namespace {

std::vector<Series> series(const ScanHeader& header, const ScanLayout& layout) {
  check_times(layout, header.echo_times_ms, "echo", 2, "a field map");
  return {{"", "field map, Hz", Values::real, "Hz"}, {"magnitude", "field map's magnitude"}};
}

std::vector<Images> run_fieldmap(const Batch& batch, Context& context) {
  Images echoes = contrast_images(batch, context, Strength::own);
  const std::vector<float> hertz = context.timed("fit", [&] {
    return smooth_field(context.device, batch.shape, fit_echo_phases(batch, echoes.values, context.journal),
                        context.options.smoothing, context.journal);
  });
  echoes.values.resize(hertz.size());
  return {real_images(hertz, batch.field_factor), std::move(echoes)};
}

}  // namespace

Pipeline fieldmap_pipeline() {
  return {"fieldmap", "Off-resonance in Hz, from two or more echoes", run_fieldmap, always_uses_maps, false, false,
          series};
}

}  // namespace mrirecon
