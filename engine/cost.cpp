#include "engine/cost.hpp"

#include <omp.h>

#include <algorithm>

#include "primitives/nufft/gridder.hpp"
#include "recon/imaging/noise_maps.hpp"

namespace mrirecon {
namespace {

/// The job's arithmetic in seconds of one core. The constants are nanoseconds, read off the stage times of reports on
/// an AMD EPYC with AVX2.
double core_seconds(const Job& job) {
  const Options& options = job.options;
  const Shape& shape = job.layout.solved;
  const bool volume = shape.z > 1;
  const auto size = static_cast<double>(voxels(shape));
  const auto coils = static_cast<double>(job.channels);
  const auto cells = static_cast<double>(voxels(oversampled_grid(shape)));
  const double taps = volume ? 125 : 25;
  // The solver usually stops by itself after about 20 iterations, or twice that with a prior or sparsity.
  const int most = options.most_iterations();
  const int expected =
      options.tolerance > 0 ? std::min(most, job.has_prior || !options.sparsity.empty() ? 40 : 20) : most;
  const double applications = job.pipeline.iterative ? expected + 1 : 0;
  const double passes = options.measures_noise() && (job.pipeline.iterative || job.pipeline.fills_lines)
                            ? replicas_for(shape, options) + 1
                            : 1;

  // The map is not read yet, so this is for one that spans 300 Hz over a readout of usual length.
  const double terms = !job.has_field ? 1 : job.layout.cartesian && !job.layout.epi ? 5 : 15;

  double total = 0;
  for (const BatchPlan& batch : job.batches) {
    const auto frames = static_cast<double>(batch.images.size());
    const auto samples = static_cast<double>(batch.most_samples);
    const double transform = job.layout.cartesian                      ? 15 * size
                             : options.fourier == FourierMethod::exact ? 0.06 * size * samples
                                                                       : 10 * cells + 0.5 * taps * samples;
    const double convolution = job.layout.cartesian ? 8 * size : (volume ? 5 : 3) * cells;
    if (job.pipeline.fills_lines)
      total += passes * frames * coils * (size - samples) * 0.15 * std::min(36 * coils, 640.0);
    total += passes * terms * frames * coils *
             ((job.has_field ? 4 : 1) * transform +
              applications * (job.embeds_toeplitz() ? (job.has_field ? 2 : 1) * convolution : 2 * transform));
    total +=
        frames * applications * size * ((job.has_prior ? 15 : 4) + 30 * static_cast<double>(options.sparsity.size()));
    if (job.pipeline.maps != nullptr) total += 100 * frames * size;
    if (job.estimates_maps) total += coils * (15 * coils * std::min(size, volume ? 32768.0 : 4096.0) + 6 * size);
    // Slices mostly share their trajectory, with its density weights; the frames of a series mostly do not.
    if (job.layout.cartesian) continue;
    if (frames > 1 || &batch == &job.batches.front()) total += frames * 12 * (2 * taps * samples + 2 * cells);
    if (job.embeds_toeplitz()) total += frames * ((volume ? 4 : 2) * transform + 15 * cells);
  }
  return 1e-9 * total;
}

double slowness(const Job& job, const DeviceTuning* tuning) {
  return tuning != nullptr && tuning->slowness.contains(kind_of(job)) ? tuning->slowness.at(kind_of(job)) : 1;
}

}  // namespace

const char* kind_of(const Job& job) {
  if (job.layout.cartesian) return job.layout.solved.z > 1 ? "cartesian 3D" : "cartesian 2D";
  return job.layout.solved.z > 1 ? "non-cartesian 3D" : "non-cartesian 2D";
}

double predict_cpu_seconds(const Job& job, const DeviceTuning* tuning) {
  // Sixteen cores were eight times as fast as one.
  return slowness(job, tuning) * core_seconds(job) /
         std::pow(std::min(omp_get_max_threads(), omp_get_num_procs()), 0.75);
}

double predict_gpu_seconds(const Job& job, const DeviceTuning* tuning, Index scans) {
  // Of an H100, with pageable memory.
  constexpr double start_seconds = 0.4;
  constexpr double cores = 300;
  constexpr double bytes_per_second = 4.4e9;
  constexpr double planning_seconds = 0.002;
  const auto size = static_cast<double>(voxels(job.layout.solved));
  double seconds = core_seconds(job) / cores;
  for (const BatchPlan& batch : job.batches) {
    const auto frames = static_cast<double>(batch.images.size());
    const double elements = static_cast<double>(job.channels) *
                                (frames * static_cast<double>(batch.most_samples) + (job.has_maps ? size : 0)) +
                            frames * size;
    seconds += sizeof(Complex) * elements / bytes_per_second + frames * planning_seconds;
  }
  return (tuning != nullptr ? tuning->start_seconds : start_seconds) / static_cast<double>(scans) +
         slowness(job, tuning) * seconds;
}

}  // namespace mrirecon
