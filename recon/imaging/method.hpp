#pragma once

#include <set>

#include "recon/assembly/batch.hpp"
#include "recon/assembly/batch_plan.hpp"
#include "recon/calibration/calibration.hpp"
#include "recon/checks/aliasing.hpp"
#include "recon/imaging/options.hpp"
#include "recon/operators/context.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon {

/// What a pipeline is told of a scan before its samples are read. It lasts for that call alone.
struct Request {
  const char* pipeline;
  const Options& options;
  const ScanSource& source;
  const ScanLayout& layout;
  Journal& journal;
  Gaps gaps;
  /// Those that are left after compression.
  Index channels;
  bool has_maps;
  bool has_prior;
  bool has_field;
  const SideInputs& inputs;
};

/// What a pipeline asks of the engine for one scan.
struct Needs {
  Grouping grouping = Grouping::none;
  CalibrationNeeds calibration = {};
  FourierSettings fourier = {};
  /// The options that take effect, of those that only some pipelines obey. The user is told of any other that was
  /// given.
  std::set<std::string> options = {};
  /// Whether images are solved for to fit the data, so that the grid must hold the whole object.
  bool fits_data = false;
  /// Whether its cost grows so with the channels that they are compressed without being asked.
  bool compresses = false;
  /// Whether it takes all contrasts of an image as one frame, whose samples say which they are of.
  bool pools_contrasts = false;
  /// Whether its images cover the whole solved grid, and are not cropped to the scan's field of view.
  bool keeps_oversampling = false;
  /// Whether several processes can divide the channels of each solve.
  bool shares_channels = false;
};

/// What a pipeline works on. The batch and the calibration are outlines when only a footprint is wanted. All three
/// outlive the steps that are made from them.
struct Task {
  const Batch& batch;
  const Calibration& known;
  Context& context;
};

/// Some work that has been planned: making it allocates nothing, so that it can say what it will take before it is run.
template <class Signature>
struct Step {
  std::function<Footprint()> footprint;
  std::function<Signature> run;
};

/// From frames that are sampled like the batch's, to device images [frame][voxel]. It is run on the batch's own frames
/// first, and then perhaps on noise replicas of them.
struct Imaging : Step<Buffer<Complex>(std::span<const Frame>, Context&)> {
  /// Whether the images are combined by coil maps, and so noisier where supplied ones are weak.
  bool by_maps = true;
  /// Whether they are only the coil images F^H W d combined, whose noise is known without replicas.
  bool is_plain = false;
};

/// Gives the batch's part of each of the method's series.
using Work = Step<std::vector<Images>()>;

/// How a pipeline will reconstruct one scan.
struct Method {
  Needs needs;
  /// The main images come first.
  std::vector<Series> series;
  std::function<Work(const Task&)> plan;
};

}  // namespace mrirecon
