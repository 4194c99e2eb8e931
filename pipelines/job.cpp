#include "pipelines/job.hpp"

#include <omp.h>

#include <algorithm>

#include "primitives/nufft/window.hpp"

namespace mrirecon {
namespace {

/// What is missing from the worst-sampled image of a Cartesian scan.
struct Gaps {
  bool any = false;
  bool partial_fourier = false;
  /// The grid's lines over those acquired.
  double acceleration = 1;
};

Gaps find_gaps(const ScanSource& source, const ScanLayout& layout) {
  Gaps gaps;
  if (!layout.cartesian) return gaps;
  for (const Slice& slice : layout.slices) {
    for (const auto& image : slice.images) {
      const LineSet lines = layout.lines_of(source, image.second);
      gaps.any = gaps.any || lines.has_gaps();
      gaps.partial_fourier = gaps.partial_fourier || lines.is_lopsided();
      gaps.acceleration = std::max(gaps.acceleration, static_cast<double>(layout.solved.y * layout.solved.z) /
                                                          static_cast<double>(std::max<Index>(lines.count(), 1)));
    }
  }
  return gaps;
}

std::pair<std::string, std::string> pick_pipeline(const ScanLayout& layout, const Gaps& gaps, bool maps_supplied) {
  if (maps_supplied) return {"sense", "coil maps are given"};
  if (!layout.cartesian) return {"sense", "the trajectory is not Cartesian"};
  if (!gaps.any) return {"direct", "the scan is Cartesian and skips no lines"};
  if (layout.roles.channels == 1) return {"direct", "one channel cannot fill in the skipped lines"};
  return {"sense", "the scan skips lines and has several channels"};
}

void warn_of_gaps(const Job& job, const Gaps& gaps, Index channels, Journal& journal) {
  if (gaps.partial_fourier) {
    journal.warn("partial fourier",
                 "one side of k-space is missing (partial Fourier, or a scan that was cut short) "
                 "and is not restored, so the image is blurred");
  }
  if (gaps.any && !job.pipeline.iterative) {
    journal.warn("aliasing", "the scan skips lines and the direct pipeline leaves them zero, so the image is aliased");
  } else if (gaps.any && gaps.acceleration > static_cast<double>(channels)) {
    journal.warn("aliasing", fmt::format("{} channels cannot undo an acceleration of {:.1f}, so the image is aliased",
                                         channels, gaps.acceleration));
  }
}

void estimate_cost(const ScanSource& source, bool maps_supplied, Index channels, Job& job) {
  const ScanLayout& layout = job.layout;
  const auto size = static_cast<double>(voxels(layout.solved));
  const auto coils = static_cast<double>(channels);
  const auto stored_coils = static_cast<double>(layout.roles.channels);
  const double padding = layout.cartesian ? 1 : layout.solved.z > 1 ? 8 : 4;
  const bool with_maps = job.pipeline.uses_coil_maps(job.options, maps_supplied);
  double images = 0;
  double unit_elements = 0;
  for (const UnitPlan& unit : job.units) {
    double samples = 0;
    for (const FrameKey& key : unit.images) {
      samples += static_cast<double>(count_samples(source, layout.slices[unit.slice].images.at(key)));
    }
    const auto frames = static_cast<double>(unit.images.size());
    // In complex elements: each frame's transform, the maps, and the solver's vectors, kernels and spectra.
    const double run = std::clamp((1 << 24) / size, 1.0, coils);
    double elements = run * size * (1 + frames * padding) + (layout.cartesian ? 1 : 7) * samples + frames * size;
    if (with_maps) elements += 1.2 * coils * size;
    if (job.pipeline.iterative)
      elements += size * (frames * (5 + padding / 2) + 1.5 * padding) + std::min(2 * coils * size * frames, 3e8);
    job.device_bytes = std::max(job.device_bytes, 8 * elements);
    unit_elements =
        std::max(unit_elements, (layout.cartesian ? 1.5 : 1) * samples * (stored_coils + 2) + 2 * frames * size);
    images += frames;
  }
  const auto output =
      static_cast<double>(voxels(layout.grid.image)) * static_cast<double>(layout.slices.size() * layout.frames.size());
  if (maps_supplied) unit_elements += stored_coils * size * static_cast<double>(layout.slices.size() + 1);
  job.host_bytes = 8 * (unit_elements + 1.5 * output);

  // A core takes about 3 ns for a padded voxel of a coil in an iteration, and a GPU about 0.6 s to start.
  const double passes = job.pipeline.iterative ? 40 : 5;
  job.worth_a_gpu = 3e-9 * passes * padding * size * coils * images / omp_get_max_threads() > 0.6;
}

}  // namespace

void check_memory(double needed, const Device& device) {
  const auto available = static_cast<double>(device.available_bytes());
  if (needed <= available) return;
  throw Error(
      "the reconstruction needs about {:.1f} GiB of memory but {} has {:.1f} GiB; try --virtual-coils or "
      "another --device",
      std::ldexp(needed, -30), device.name(), std::ldexp(available, -30));
}

Job plan_job(ScanSource& source, const Options& options, bool maps_supplied, Journal& journal) {
  Window::for_accuracy(options.accuracy);
  if (options.keep_phase && options.combination == Combination::root_sum_of_squares) {
    throw Error("the root sum of squares has no phase; leave out --complex or --combine rss");
  }
  Job job{options, survey_scan(source, options.reading, journal)};
  job.units = plan_units(source, job.layout);

  const Gaps gaps = find_gaps(source, job.layout);
  std::string name = options.pipeline;
  if (name == "auto") std::tie(name, job.reason) = pick_pipeline(job.layout, gaps, maps_supplied);
  const auto pipelines = all_pipelines();
  const auto found = std::ranges::find(pipelines, name, &Pipeline::name);
  if (found == pipelines.end()) throw Error("there is no pipeline '{}'", name);
  job.pipeline = *found;
  journal.note("pipeline", name);
  if (!job.reason.empty()) journal.note("pipeline_reason", job.reason);
  if (job.layout.cartesian) journal.note("acceleration", gaps.acceleration);

  const Index channels = std::min(options.virtual_coils.value_or(job.layout.roles.channels), job.layout.roles.channels);
  job.estimates_maps = job.pipeline.uses_coil_maps(options, maps_supplied) && !maps_supplied && channels > 1;
  warn_of_gaps(job, gaps, channels, journal);
  estimate_cost(source, maps_supplied, channels, job);
  return job;
}

}  // namespace mrirecon
