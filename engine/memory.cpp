#include "engine/memory.hpp"

#include <omp.h>
#include <algorithm>
#include <set>

namespace mrirecon {
namespace {

/// This covers the tables of twiddles, thresholds and partial sums, which the footprints leave out.
constexpr Index table_bytes = Index{24} << 10;
/// Each thread has a stack and scratch vectors.
constexpr Index thread_bytes = Index{1} << 20;

/// Asks the job's own steps, by planning them on outlines.
Footprint footprint_of(const Job& job, Device& device, const Fit& fit, Index images_read) {
  FourierSettings settings = job.method.needs.fourier;
  settings.channels_at_once = fit.channels_at_once;
  FourierPlanner planner(device, settings);
  Journal unheard;
  Context context{device, unheard, planner};
  Calibration known =
      Calibrator::outline(device, job.calibration, job.outline, job.field_design ? &*job.field_design : nullptr);
  known.maps.sets = fit.map_sets;
  const Batch batch = job.outline.batch(fit.images_at_once, job.calibration.own_channels());
  const Footprint calibrating = Calibrator::footprint(job.calibration, job.outline, job.layout, known, context);
  const Footprint solving = job.method.plan({batch, known, context}).footprint();

  Index images = 0;
  std::set<const CalibrationPlan*> calibrations;
  for (const BatchPlan& plan : job.batches) {
    images += std::ssize(plan.images);
    calibrations.insert(plan.calibration.get());
  }
  Footprint all = held<char>(table_bytes) + calibrating.repeated(std::ssize(calibrations)) +
                  solving.repeated(ceil_div(images, fit.images_at_once));
  // A later calibration is made while the last batch's transforms are still held. With a field it replaces them.
  if (images > 1 && !known.field)
    all.peak = std::max(all.peak, (held<char>(table_bytes) + planner.footprint() + calibrating).peak);

  // Beside its header, a readout has its place in the file and in the lists of its role, its image and its calibration.
  return all + Assembler::footprint(job.layout, images_read * job.outline.averages, job.outline.sampling.size) +
         on_host<char>(job.readouts * Index{sizeof(AcquisitionHeader) + 96} +
                       (omp_get_max_threads() + 1) * thread_bytes) +
         on_host<float>(std::ssize(job.field_maps) * voxels(job.layout.solved));
}

}  // namespace

Fit fit_memory(const Job& job, Device& device, double budget_bytes, Reading reading, std::optional<Index> map_sets) {
  const Needs& needs = job.method.needs;
  Fit fit{job.images_read_at_once(), needs.fourier.channels_at_once,
          map_sets.value_or(needs.calibration.map_sets.value_or(1))};
  for (;;) {
    fit.footprint =
        footprint_of(job, device, fit, reading == Reading::as_solved ? fit.images_at_once : job.images_read_at_once());
    fit.bytes = fit.footprint.peak + (device.is_cpu() ? fit.footprint.host : 0);
    if (fit.bytes <= budget_bytes) return fit;
    if (fit.images_at_once > 1 && !couples(needs.grouping)) {
      fit.images_at_once = ceil_div(fit.images_at_once, 2);
    } else if (fit.channels_at_once > 1) {
      fit.channels_at_once = ceil_div(std::min(fit.channels_at_once, job.calibration.compression.channels), 2);
    } else {
      return fit;
    }
  }
}

std::string describe_shortage(const Job& job, const Fit& fit, bool on_gpu, double budget_bytes) {
  const char* remedy = fit.map_sets > 1 ? "the object folds over, and --map-sets 1 would need less"
                       : job.field_design && job.calibration.needs.normal_operator
                           ? "--fourier nufft or --virtual-coils would need less"
                           : "--virtual-coils would need less";
  return fmt::format("the reconstruction needs {} of memory on the {}, even {} and one coil at a time, and has {}; {}",
                     format_bytes(fit.bytes), on_gpu ? "GPU" : "CPU",
                     couples(job.method.needs.grouping) ? "the images of one slice" : "one image",
                     format_bytes(budget_bytes), remedy);
}

std::string format_bytes(double bytes) {
  return bytes < 0x1p30 ? fmt::format("{:.0f} MiB", std::ceil(bytes / 0x1p20))
                        : fmt::format("{:.1f} GiB", std::ceil(10 * bytes / 0x1p30) / 10);
}

}  // namespace mrirecon
