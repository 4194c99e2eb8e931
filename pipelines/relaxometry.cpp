#include "recon/imaging/contrasts.hpp"
#include "recon/fitting/relaxation.hpp"

namespace mrirecon {
namespace {

std::vector<Series> series_of(const std::string& name) {
  return {{"", name + ", ms", Values::real, "ms"},
          {"m0", "M0 of " + name},
          {"residual", "residual of " + name},
          {"error", "standard error of " + name + ", ms", Values::real, "ms"}};
}

/// Voxels count by their power, so that the doubtful ones at the edge of the air do not.
void judge(const Batch& batch, std::span<const Complex> contrasts, std::span<const float> maps, Journal& journal) {
  const Index size = voxels(batch.shape);
  double fitted = 0;
  double doubtful = 0;
  for (Index i = 0; i < std::ssize(contrasts); ++i) {
    const float error = maps[3 * size + i % size];
    if (maps[i % size] > 0 || error > 0) fitted += power(contrasts[i]);
    if (error > maps[i % size] / 4) doubtful += power(contrasts[i]);
  }
  if (fitted == 0) {
    journal.warn("empty map", fmt::format("nothing in slice {} rises above the noise, so its map is 0", batch.slice));
  } else if (doubtful > 0.1 * fitted) {
    journal.warn("doubtful map",
                 fmt::format("for {:.0f}% of the signal of slice {} the time is in doubt by over a quarter; see the "
                             "error map. The scan's times may be too few, out of order or unsuited to the tissue",
                             100 * doubtful / fitted, batch.slice));
  }
}

std::vector<Images> run(const Batch& batch, Context& context, Relaxation relaxation) {
  const Images contrasts = contrast_images(batch, context, Strength::alike);
  const std::vector<double>& times_ms = relaxation == Relaxation::decay ? batch.echo_times_ms : batch.inversion_times_ms;
  if (std::ranges::max(times_ms) < (relaxation == Relaxation::decay ? 0.5 : 20)) {
    context.journal.warn("time units",
                         fmt::format("the longest time of the scan is {} ms; if that is in seconds, so is "
                                     "the map",
                                     std::ranges::max(times_ms)));
  }
  const float noise = context.timed("check", [&] { return image_noise(batch, context.planner); });
  context.journal.note("image_noise", double{noise} * contrasts.scale);
  // Spokes and spirals leave streaks in the air.
  const float artefacts = batch.frames.front().sampling->cartesian() != nullptr ? 0.01F : 0.05F;
  const std::vector<float> maps = context.timed("fit", [&] {
    return fit_relaxation(context.device, relaxation, times_ms, noise, to_device(context.device, contrasts.values),
                          artefacts)
        .to_host();
  });
  judge(batch, contrasts.values, maps, context.journal);
  const Index size = voxels(batch.shape);
  const auto map = [&](Index number, float scale) {
    return real_images(std::span(maps).subspan(number * size, size), scale);
  };
  std::vector<Images> made;
  for (const float scale : {1.0F, contrasts.scale, contrasts.scale, 1.0F}) made.push_back(map(std::ssize(made), scale));
  return made;
}

std::vector<Images> run_decay(const Batch& batch, Context& context) { return run(batch, context, Relaxation::decay); }

std::vector<Images> run_recovery(const Batch& batch, Context& context) {
  context.journal.note("look_locker", context.options.look_locker);
  return run(batch, context, context.options.look_locker ? Relaxation::look_locker : Relaxation::recovery);
}

}  // namespace

Pipeline t1_pipeline() {
  const auto series = [](const ScanHeader& header, const ScanLayout& layout) {
    check_times(layout, header.inversion_times_ms, "inversion", 3, "a T1 map");
    return series_of("T1");
  };
  return {"t1", "T1 in ms, from three or more inversion times", run_recovery, always_uses_maps, false, false, series};
}

Pipeline t2_pipeline() {
  const auto series = [](const ScanHeader& header, const ScanLayout& layout) {
    check_times(layout, header.echo_times_ms, "echo", 2, "a T2 map");
    return series_of("T2");
  };
  return {"t2", "T2 in ms, from two or more spin echoes", run_decay, always_uses_maps, false, false, series};
}

Pipeline t2star_pipeline() {
  const auto series = [](const ScanHeader& header, const ScanLayout& layout) {
    check_times(layout, header.echo_times_ms, "echo", 2, "a T2* map");
    return series_of("T2*");
  };
  return {"t2star", "T2* in ms, from two or more gradient echoes", run_decay, always_uses_maps, false, false, series};
}

}  // namespace mrirecon
