#pragma once

#include "pipelines/pipeline.hpp"
#include "recon/calibration/calibrator.hpp"
#include "recon/calibration/delays.hpp"
#include "recon/scan/census.hpp"

namespace mrirecon {

/// A reconstruction as it is decided from a scan's headers and a few of its readouts.
struct Job {
  ScanLayout layout;
  const Pipeline* pipeline = nullptr;
  /// Why `auto` picked the pipeline. It is empty if the user did.
  std::string reason;
  Gaps gaps;
  Method method;
  std::vector<BatchPlan> batches;
  std::optional<double> noise_dwell_us;
  Calibrator::Settings calibration;
  /// Its workers share these, as do the parts of a stream.
  std::shared_ptr<ProfileMaps> profile_maps;
  /// By slice, or none.
  std::vector<FieldMap> field_maps;
  /// What is only assumed of them.
  struct FieldDoubts {
    bool sign = false;
    bool units = false;
  } field_doubts;

  /// These three are for footprints. The readouts are of every kind, and their headers stay in memory.
  BatchOutline outline;
  std::optional<FieldModel::Design> field_design;
  Index readouts = 0;
  /// The slices that are worked on at once, each by a thread with a queue and a share of the memory of its own.
  Index workers = 1;
  /// The place in the layout of the slice whose exhibits go to the journal, if any do.
  std::optional<Index> exhibited_slice;

  [[nodiscard]] const std::vector<Series>& series() const { return method.series; }
  /// The most images in a batch.
  [[nodiscard]] Index images_read_at_once() const;
};

/// What the earlier parts of a stream have settled for the later ones.
struct EarlierParts {
  std::vector<SliceDelays> delays;
  std::vector<Complex> phase_reference;
  std::shared_ptr<ProfileMaps> profile_maps;
};

/// Surveys the scan, picks the pipeline and lets it choose its method, and cuts the images into batches. `earlier` is
/// null for a whole scan. For a part of a stream it gains what that part settles.
Job plan_job(ScanSource& source, const Options& options, const SideInputs& inputs, Journal& journal,
             EarlierParts* earlier = nullptr);

/// Makes a real-time job of one slice stand for its next frames, which are all that the source now holds. How the slice
/// is read stays as it was settled on its first frame.
void continue_job(Job& job, ScanSource& source, const ReadingOptions& reading);

/// Whether the images of one repetition cannot be made before the others have come.
bool needs_whole_scan(const Options& options);

}  // namespace mrirecon
