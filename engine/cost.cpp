#include "engine/cost.hpp"

#include <omp.h>

#include <algorithm>

namespace mrirecon {
namespace {

double slowness(const Job& job, const DeviceTuning* tuning) {
  return tuning != nullptr && tuning->slowness.contains(kind_of(job)) ? tuning->slowness.at(kind_of(job)) : 1;
}

}  // namespace

const char* kind_of(const Job& job) {
  if (job.layout.cartesian) return job.layout.solved.z > 1 ? "cartesian 3D" : "cartesian 2D";
  return job.layout.solved.z > 1 ? "non-cartesian 3D" : "non-cartesian 2D";
}

double predict_cpu_seconds(const Job& job, double core_seconds, const DeviceTuning* tuning) {
  // Sixteen cores were eight times as fast as one on one slice, and twelve times on a slice each.
  const double cores = std::min(omp_get_max_threads(), omp_get_num_procs());
  const double slices =
      std::min(cores, static_cast<double>(job.layout.slices.size()) / static_cast<double>(job.layout.roles.multiband));
  return slowness(job, tuning) * core_seconds / (std::pow(slices, 0.9) * std::pow(cores / slices, 0.75));
}

double predict_gpu_seconds(const Job& job, double core_seconds, const DeviceTuning* tuning, Index scans) {
  // These are for an H100, with pageable memory.
  constexpr double start_seconds = 0.4;
  constexpr double cores = 300;
  constexpr double bytes_per_second = 4.4e9;
  constexpr double planning_seconds = 0.002;
  const auto size = static_cast<double>(voxels(job.layout.solved));
  double seconds = core_seconds / cores;
  for (const BatchPlan& batch : job.batches) {
    const auto frames = static_cast<double>(batch.images.size());
    const double elements =
        static_cast<double>(job.calibration.compression.channels) *
            (frames * static_cast<double>(job.outline.sampling.size) + (job.calibration.has_maps ? size : 0)) +
        frames * size;
    seconds += sizeof(Complex) * elements / bytes_per_second + frames * planning_seconds;
  }
  return (tuning != nullptr ? tuning->start_seconds : start_seconds) / static_cast<double>(scans) +
         slowness(job, tuning) * seconds;
}

}  // namespace mrirecon
