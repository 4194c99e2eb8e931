#include "recon/imaging/leakage.hpp"

#include <algorithm>

#include "recon/imaging/encoding.hpp"
#include "recon/scan/shots.hpp"

namespace mrirecon {
namespace {

Frame blank_like(Device& host, const Frame& frame) {
  Frame blank{frame.sampling, frame.channels, Buffer<Complex>(host, frame.channels * frame.size()), frame.noise_gain};
  blank.samples.zero();
  for (const Frame& shot : frame.shots) blank.shots.push_back(blank_like(host, shot));
  return blank;
}

void sample(const std::vector<Complex>& image, const Task& task, Frame& frame) {
  Device& device = task.context.device;
  const Buffer<Complex> on_device = to_device(device, image);
  const LinearOperator encoding = encoding_of(frame, task);
  Buffer<Complex> samples(device, frame.size());
  for (Index channel = 0; channel < frame.channels; ++channel) {
    encoding.part(axis::coil, channel, 1).forward(on_device.data(), samples.data());
    device.copy(frame.samples.data() + channel * frame.size(), samples.data(), samples.bytes());
  }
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

Images measure_leakage(const Imaging& imaging, std::span<const Complex> images, const Task& task) {
  const Batch& batch = task.batch;
  if (batch.labels.front().number != 0) return {};
  const auto host = open_cpu();
  Journal unheard;
  Context quiet{task.context.device, unheard, task.context.planner};
  std::vector<Frame> frames;
  frames.reserve(batch.frames.size());
  for (const Frame& frame : batch.frames) frames.push_back(blank_like(*host, frame));

  Images leaked{std::vector<Complex>(batch.frame_voxels())};
  const Index size = voxels(batch.shape);
  // The root mean square with each voxel weighted by its power is that of the tissue, however much air surrounds it.
  double second = 0;
  double fourth = 0;
  for (const Complex voxel : images.first(batch.frame_voxels())) {
    second += power(voxel);
    fourth += std::pow(power(voxel), 2);
  }
  if (!(fourth > 0)) return leaked;
  // The encoding's samples are weighted by the root of 1 / size.
  const auto gain = static_cast<float>(std::sqrt(static_cast<double>(size) * second / fourth));
  for (Index slice = 0; slice < batch.slices; ++slice) {
    std::vector<Complex> alone(batch.frame_voxels());
    for (Index i = slice * size; i < (slice + 1) * size; ++i) alone[i] = images[i] * gain;
    sample(alone, task, frames.front());
    const std::vector<Complex> made =
        task.context.timed("leakage", [&] { return imaging.run(frames, quiet).to_host(); });
    for (Index i = 0; i < batch.frame_voxels(); ++i) leaked.values[i].re += i / size == slice ? 0 : power(made[i]);
  }
  for (Complex& value : leaked.values) value.re = std::sqrt(value.re);
  return leaked;
}

}  // namespace mrirecon
