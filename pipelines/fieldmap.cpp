#include <set>

#include "pipelines/coil_images.hpp"
#include "recon/field/smoothing.hpp"

namespace mrirecon {
namespace {

std::vector<Series> series(const ScanHeader& header, const ScanLayout& layout) {
  std::set<std::uint16_t> contrasts;
  for (const FrameKey& key : layout.frames) contrasts.insert(key.contrast);
  if (contrasts.size() < 2) throw Error("a field map needs at least two echoes (contrasts), and the scan has one");
  if (header.echo_times_ms.size() <= *contrasts.rbegin()) {
    throw Error("the scan has {} echoes but its header gives {} echo times (TE); give them with --te",
                *contrasts.rbegin() + 1, header.echo_times_ms.size());
  }
  return {{"", "field map, Hz", Values::real, "Hz"}, {"magnitude", "field map's magnitude"}};
}

std::vector<Images> run(const WorkUnit& unit, Context& context) {
  const bool unfolds = std::ranges::any_of(unit.frames, [&](const Frame& frame) {
    return frame.sampling->cartesian() == nullptr || (unit.channels > 1 && frame.sampling->line_set().has_gaps());
  });
  Images echoes =
      std::move((unfolds ? sense_pipeline().run(unit, context) : combine_coil_images(unit, context)).front());
  const std::vector<float> hertz = context.timed("fit", [&] {
    return smooth_field(context.device, unit.shape, fit_echo_phases(unit, echoes.values, context.journal),
                        context.options.smoothing, context.journal);
  });

  Images map{std::vector<Complex>(hertz.size()), unit.field_factor};
  std::ranges::transform(hertz, map.values.begin(), [](float value) { return Complex{value, 0}; });
  echoes.values.resize(hertz.size());
  return {std::move(map), std::move(echoes)};
}

}  // namespace

Pipeline fieldmap_pipeline() {
  return {"fieldmap", "Off-resonance in Hz, from two or more echoes",
          run,        [](const Options& /*options*/, bool /*maps_supplied*/) { return true; },
          false,      false,
          series};
}

}  // namespace mrirecon
