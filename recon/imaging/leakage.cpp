#include "recon/imaging/leakage.hpp"

#include <algorithm>

#include "recon/operators/slice_sum.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

Frame blank_like(Device& host, const Frame& frame) {
  Frame blank{frame.sampling, frame.channels, Buffer<Complex>(host, frame.channels * frame.size()), frame.noise_gain};
  blank.samples.zero();
  for (const Frame& shot : frame.shots) blank.shots.push_back(blank_like(host, shot));
  return blank;
}

/// Fills a frame with what one slice's reference alone would give.
void excite_alone(Device& host, const Calibration& known, Index slice, Frame& frame) {
  const Frame& reference = known.references[slice];
  const std::vector<std::int32_t>& lines = frame.sampling->cartesian()->lines;
  const Index width = frame.sampling->shape.x;
  Buffer<Complex> by_slice(host, known.phases.slices() * frame.samples.size());
  by_slice.zero();
  for (Index from = 0; from < reference.size() / width; ++from) {
    const Index to = std::ranges::find(lines, reference.sampling->cartesian()->lines[from]) - lines.begin();
    for (Index channel = 0; to < std::ssize(lines) && channel < frame.channels; ++channel) {
      std::copy_n(reference.samples.data() + channel * reference.size() + from * width, width,
                  by_slice.data() + (slice * frame.channels + channel) * frame.size() + to * width);
    }
  }
  slice_sum(host, *frame.sampling, known.phases, frame.channels).forward(by_slice.data(), frame.samples.data());
}

}  // namespace

Series leakage_series(const Request& request) {
  const ScanLayout& layout = request.layout;
  if (layout.roles.multiband == 1) throw Error("--leakage is for simultaneous multi-slice (multiband) scans");
  if (!shots_kept_apart(request.source, layout, layout.slices.front(), layout.slices.front().images.begin()->first,
                        request.has_field)
           .empty())
    throw Error("--leakage is measured on the first image, whose shots must agree in phase and direction");
  return {"leakage", "leakage between slices", Values::real, "1", {layout.frames.front()}};
}

Images measure_leakage(const Imaging& imaging, const Task& task) {
  const Batch& batch = task.batch;
  if (batch.labels.front().number != 0) return {};
  const auto host = open_cpu();
  Journal unheard;
  Context quiet{task.context.device, unheard, task.context.planner};
  std::vector<Frame> frames;
  frames.reserve(batch.frames.size());
  for (const Frame& frame : batch.frames) frames.push_back(blank_like(*host, frame));

  Images leaked{std::vector<Complex>(batch.frame_voxels())};
  // The root mean square with each voxel weighted by its power is that of the tissue, however much air surrounds it.
  double second = 0;
  double fourth = 0;
  for (Index slice = 0; slice < batch.slices; ++slice) {
    excite_alone(*host, task.known, slice, frames.front());
    const std::vector<Complex> images =
        task.context.timed("leakage", [&] { return imaging.run(frames, quiet).to_host(); });
    for (Index i = 0; i < batch.frame_voxels(); ++i) {
      const double own = i / voxels(batch.shape) == slice ? power(images[i]) : 0;
      second += own;
      fourth += own * own;
      leaked.values[i].re += power(images[i]) - static_cast<float>(own);
    }
  }
  for (Complex& value : leaked.values)
    value.re = fourth > 0 ? static_cast<float>(std::sqrt(value.re * second / fourth)) : 0;
  return leaked;
}

}  // namespace mrirecon
