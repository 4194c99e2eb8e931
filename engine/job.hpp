#pragma once

#include <algorithm>

#include "pipelines/pipeline.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// A reconstruction as decided from a scan's headers, before its samples are read.
struct Job {
  /// With the automatic choices made.
  Options options;
  ScanLayout layout;
  std::vector<BatchPlan> units;
  Grouping grouping = Grouping::none;
  /// The main images first.
  std::vector<Series> series;
  Pipeline pipeline{};
  /// Why `auto` picked the pipeline. Empty if the user did.
  std::string reason;
  /// Of every kind. Their headers stay in memory.
  Index readouts = 0;
  /// After compression, and the most of them to transform at once.
  Index channels = 0;
  Index channel_batch = Choices{}.channel_batch;
  bool has_maps = false;
  bool has_prior = false;
  bool has_field = false;
  bool estimates_maps = false;
  /// What the device has left once the job is fitted into it.
  double spare_bytes = INFINITY;
  /// Whether the user insists on the Toeplitz variant that needs the most memory.
  bool forces_toeplitz_by_fft = false;

  [[nodiscard]] bool uses_maps() const { return pipeline.uses_coil_maps(options, has_maps); }
  [[nodiscard]] bool needs_calibration() const { return estimates_maps || pipeline.fills_lines; }
  [[nodiscard]] bool embeds_toeplitz() const { return pipeline.iterative && is_toeplitz(options.fourier); }
  [[nodiscard]] Index images_at_once() const {
    return std::ssize(
        std::ranges::max_element(units, {}, [](const BatchPlan& batch) { return batch.images.size(); })->images);
  }
};

/// Whether the images of one repetition cannot be made before the others have come.
bool needs_whole_scan(const Options& options);

Job plan_job(ScanSource& source, const Options& options, const SideInputs& inputs, Journal& journal);

}  // namespace mrirecon
