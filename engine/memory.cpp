#include "engine/memory.hpp"

#include <omp.h>

#include <algorithm>

#include "primitives/nufft/nufft.hpp"
#include "recon/calibration/coil_maps.hpp"
#include "recon/operators/density.hpp"
#include "recon/solver/sparse_penalty.hpp"

// Sizes are counted in complex elements. tests/recon/selector_test.cpp holds them against what is really allocated.

namespace mrirecon {
namespace {

struct Sizes {
  Sizes(const Job& job, const BatchPlan& batch)
      : shape(job.layout.solved),
        size(static_cast<double>(voxels(shape))),
        coils(static_cast<double>(job.channels)),
        frames(static_cast<double>(batch.images.size())),
        sets(static_cast<double>(job.options.map_sets.value_or(1))),
        samples(job.pipeline.fills_lines ? size : static_cast<double>(batch.most_samples)),
        batch(std::min(coils, static_cast<double>(job.channel_batch))),
        run(static_cast<double>(Fourier::channels_at_once(shape, batch.most_samples, static_cast<Index>(batch)))),
        cells(job.layout.cartesian ? size : static_cast<double>(voxels(oversampled_grid(shape)))) {}

  Shape shape;
  double size;
  double coils;
  double frames;
  double sets;
  double samples;
  double batch;
  double run;
  /// Of the oversampled grid. A Toeplitz kernel's grid is up to a third longer along each axis, but mostly the same.
  double cells;
};

/// What a step keeps, and what more it needs while it runs.
struct Need {
  double kept = 0;
  double passing = 0;
};

Need coil_maps(const Job& job, const Sizes& n) {
  if (!job.estimates_maps) return {job.uses_maps() ? n.coils * n.size : 0};
  const Shape coarse = coarse_grid(n.shape);
  const auto plane = static_cast<double>(coarse.x * coarse.y);
  const double matrices = n.coils * n.coils * (plane + 11 * static_cast<double>(coarse.y) + 500) +
                          n.coils * (plane + static_cast<double>(voxels(coarse)));
  const int last = n.shape.z > 1 ? 2 : 1;
  const double refining =
      (n.coils + 1) * n.size * static_cast<double>(coarse[last]) / static_cast<double>(n.shape[last]);
  // The calibration of a trajectory is a small reconstruction of every channel at once.
  const double regridding =
      job.layout.cartesian
          ? 0
          : n.coils * (24 * std::min(n.size, n.shape.z > 1 ? 22e3 : 1e3) + 2 * std::min(n.samples, 1e6));
  return {n.sets * (n.coils + 1.5) * n.size, std::max({n.sets * matrices, refining, regridding})};
}

Need transforms(const Job& job, const Sizes& n, bool on_gpu) {
  // cuFFT may take a work area as large as its data.
  const double fft = on_gpu ? 2 : 1;
  Need need{n.run * (n.size + n.samples) + n.frames * 1.5 * n.samples};
  if (job.layout.cartesian) {
    need.kept += n.frames * fft * n.run * n.size;
    return need;
  }
  const auto grids = static_cast<double>(Nufft::channels_at_once(n.shape, static_cast<Index>(n.run)));
  const double stored =
      job.options.fourier == FourierMethod::sparse
          ? 2 * std::pow(Window::for_accuracy(job.options.accuracy).width, n.shape.z > 1 ? 3 : 2) * n.samples +
                n.cells / 2
          : 0;
  const double own = job.options.fourier == FourierMethod::exact
                         ? 4 * (n.samples + n.size)
                         : (fft * grids + fft - 1) * n.cells + 3 * n.samples + stored;
  const auto periods = static_cast<double>(voxels(density_periods(n.shape)));
  return {need.kept + n.frames * own, (periods > 1 ? 2 : 1) * n.cells + 8 * periods * n.samples};
}

Need toeplitz(const Job& job, const Sizes& n, bool on_gpu) {
  if (!job.embeds_toeplitz()) return {};
  const bool volume = n.shape.z > 1;
  const double grid = job.layout.cartesian ? n.size : n.cells * (volume ? 1.6 : 1.4);
  const auto threads = static_cast<double>(omp_get_max_threads());
  const double by_fft = (on_gpu ? 2 : 1) * std::max(grid, std::min(n.batch * grid, 0x1p26));
  const double channels_at_once = std::min(static_cast<double>(job.channel_batch), n.coils * (volume ? 1 : n.frames));
  const double planes = volume ? std::min(0x1p25, n.batch * grid) : 0;
  const double fused =
      on_gpu ? std::max(2.7 * n.size, std::min(2.7 * n.size * channels_at_once, 0x1p29)) + planes +
                   std::min(0x1p21, channels_at_once * n.size)
             : threads * 3 * static_cast<double>((n.shape.x + 16) * (std::max(n.shape.y, n.shape.z) + 16)) +
                   (volume ? 2.7 : threads + n.frames) * n.size;
  const bool may_be_by_fft =
      job.forces_toeplitz_by_fft || job.layout.cartesian || std::max({n.shape.x, n.shape.y, n.shape.z}) > 512;
  return {n.frames * grid / 2 + (job.layout.cartesian && on_gpu ? by_fft : std::max(fused, may_be_by_fft ? by_fft : 0)),
          job.layout.cartesian ? grid / 2 : (on_gpu ? 2 : 1.5) * grid + n.size + 2.5 * n.samples};
}

/// The terms of the Toeplitz form are not counted: they are taken only if there is memory to spare.
Need field(const Job& job, const Sizes& n) {
  if (!job.has_field) return {};
  const double sums = job.options.fourier == FourierMethod::exact ? n.frames * 12 * (n.samples + n.size) : 0;
  return {(n.run + 2) * (n.size + n.samples) + sums, n.run * (n.size + n.samples)};
}

Need solver(const Job& job, const Sizes& n) {
  // Whether partial Fourier is to be restored shows only in the samples.
  const double restoring = job.layout.cartesian ? 4 * n.size : 0;
  const double filling =
      job.pipeline.fills_lines ? n.coils * (n.size + 640 * (n.shape.z > 1 ? 100 : 30) * n.frames) : 0;
  const double sparse = job.options.sparsity.empty() ? 0 : SparsePenalty::images_held(n.shape, job.options) + 0.25;
  return {(job.has_prior ? 7.5 * n.size : 0) + restoring,
          ((job.pipeline.iterative ? 5 * n.sets : 3) + sparse) * n.frames * n.size + filling};
}

}  // namespace

double predict_device_bytes(const Job& job, bool on_gpu) {
  double peak = 0;
  for (const BatchPlan& batch : job.batches) {
    const Sizes n(job, batch);
    // The last batch's transforms are still held while the next one's maps are made.
    double kept = job.batches.size() > 1 || job.has_field ? transforms(job, n, on_gpu).kept + field(job, n).kept : 0;
    const Need maps = coil_maps(job, n);
    peak = std::max(peak, kept + maps.kept + std::max(maps.passing, field(job, n).passing));
    kept = maps.kept;
    for (const Need& step : {transforms(job, n, on_gpu), field(job, n), toeplitz(job, n, on_gpu), solver(job, n)}) {
      kept += step.kept;
      peak = std::max(peak, kept + step.passing);
    }
  }
  // Tables and the scratch of each thread.
  return sizeof(Complex) * peak + (on_gpu ? 1 : omp_get_max_threads() + 1) * 0x1p20;
}

double predict_host_bytes(const Job& job) {
  const ScanLayout& layout = job.layout;
  const auto stored_coils = static_cast<double>(layout.roles.channels);
  double elements = 0;
  for (const BatchPlan& batch : job.batches) {
    const Sizes n(job, batch);
    // One frame at a time has its oversampled readouts, and the calibration may be one more.
    const double reading =
        layout.cartesian ? static_cast<double>(layout.grid.transform.x) / static_cast<double>(n.shape.x) : 0;
    const bool noise = job.options.measures_noise();
    const double frames = (noise ? 2 : 1) * n.frames + reading + (job.has_field ? 1 : 0) +
                          (job.needs_calibration() && layout.frames.size() > 1 ? 1 : 0);
    const double images = ((noise ? 5 : 2) * n.frames + (job.pipeline.maps != nullptr ? 6 : 1)) * n.size;
    const double maps = job.has_maps ? stored_coils * n.size * static_cast<double>(layout.slices.size() + 1) : 0;
    elements = std::max(elements,
                        frames * static_cast<double>(batch.most_samples) * (stored_coils + 2) + std::max(images, maps));
  }
  // The calibration matrix of ESPIRiT, a copy of it, and its sketches.
  if (job.estimates_maps) elements += static_cast<double>(job.channels) * (layout.solved.z > 1 ? 64 * 6000 : 36 * 1000);
  // Beside its header, a readout has its place in the file and in the lists of its role, its image and its calibration.
  return sizeof(Complex) * elements + static_cast<double>(job.readouts) * (sizeof(AcquisitionHeader) + 96);
}

double predict_bytes(const Job& job, bool on_gpu) {
  return predict_device_bytes(job, on_gpu) + (on_gpu ? 0 : predict_host_bytes(job));
}

bool fit_memory(Job& job, double available_bytes, bool on_gpu) {
  while (predict_bytes(job, on_gpu) > available_bytes) {
    const Index images = job.images_at_once();
    const Index channels = std::min(job.channel_batch, job.channels);
    if (images > 1 && job.grouping == Grouping::none) {
      job.batches = split_batches(job.batches, ceil_div(images, 2));
    } else if (channels > 1) {
      job.channel_batch = ceil_div(channels, 2);
    } else {
      return false;
    }
  }
  job.spare_bytes = available_bytes - predict_bytes(job, on_gpu);
  if (!job.options.map_sets && job.layout.cartesian) {
    // A second set of maps is taken only if the calibration turns out to need it, and there is room.
    job.options.map_sets = 2;
    job.options.map_sets = predict_bytes(job, on_gpu) > available_bytes ? std::optional<Index>(1) : std::nullopt;
  }
  return true;
}

std::string format_bytes(double bytes) {
  return bytes < 0x1p30 ? fmt::format("{:.0f} MiB", std::ceil(bytes / 0x1p20))
                        : fmt::format("{:.1f} GiB", std::ceil(10 * bytes / 0x1p30) / 10);
}

}  // namespace mrirecon
