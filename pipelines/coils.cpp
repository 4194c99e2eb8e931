#include <algorithm>

#include "pipelines/pipeline.hpp"
#include "recon/operators/off_resonance.hpp"

namespace mrirecon {
namespace {

void refuse_other_channels(const Request& request) {
  if (request.has_maps || request.options.virtual_coils) {
    throw Error("the {} pipeline writes the scan's own channels, and takes no --coil-maps or --virtual-coils",
                request.pipeline);
  }
}

/// Each frame once for each channel. The channel is counted in the set, and so varies slowest within each set.
std::vector<FrameKey> by_channel(std::span<const FrameKey> frames, Index channels) {
  if ((frames.back().set + 1) * channels > UINT16_MAX) throw Error("the scan has too many sets to write each channel");
  std::vector<FrameKey> all;
  for (const FrameKey& frame : frames) {
    for (Index channel = 0; channel < channels; ++channel) {
      all.push_back(frame);
      all.back().set = static_cast<std::uint16_t>(frame.set * channels + channel);
    }
  }
  std::ranges::sort(all);
  return all;
}

/// Takes values [channel][voxel] back from the whitened channels to the scan's own.
void undo_whitening(const Task& task, std::span<Complex> values) {
  if (task.known.whitening)
    task.known.whitening->inverse().apply(values.data(), values.data(), std::ssize(values) / task.batch.channels);
}

std::vector<Images> maps_of(const Task& task) {
  const CoilMaps& maps = task.known.maps;
  Images sensitivities{maps.sensitivities.to_host()};
  sensitivities.values.resize(task.batch.channels * task.batch.frame_voxels());
  undo_whitening(task, sensitivities.values);
  for (Index channel = 0; channel < task.batch.channels; ++channel) sensitivities.frames.push_back(channel);
  Images background{.values = std::vector<Complex>(task.batch.frame_voxels()), .frames = {0}};
  const std::vector<float> weights = maps.background.size() > 0 ? maps.background.to_host() : std::vector<float>();
  std::ranges::transform(weights, background.values.begin(), [](float weight) { return Complex{weight, 0}; });
  return {std::move(sensitivities), std::move(background)};
}

Method coil_maps(const Request& request) {
  refuse_other_channels(request);
  std::vector<FrameKey> first_images;
  for (const Slice& slice : request.layout.slices) first_images.push_back(slice.images.begin()->first);
  const auto plan = [first_images](const Task& task) {
    const auto run = [task, first = first_images[task.batch.slice]] {
      return std::ranges::count(task.batch.labels, first, &FrameLabel::key) > 0 ? maps_of(task) : std::vector<Images>();
    };
    return Work{[task] { return on_host<Complex>((task.batch.channels + 2) * task.batch.frame_voxels()); }, run};
  };
  const std::vector<FrameKey> one(1);
  return {{.calibration = {.coil_maps = true}, .keeps_oversampling = true},
          {{"", "coil maps", Values::complex, "", by_channel(one, request.channels), true, true},
           {"background", "where the calibration saw no signal", Values::complex, "1", one, true}},
          plan};
}

Images images_of_coils(const Task& task, const std::vector<FrameKey>& frames) {
  const Batch& batch = task.batch;
  Images images{.scale = batch.image_scale};
  const std::vector<std::shared_ptr<Fourier>> transforms = task.context.planner.plan(batch.frames);
  for (std::size_t f = 0; f < batch.frames.size(); ++f) {
    Buffer<Complex> gridded(task.context.device, batch.channels * batch.frame_voxels());
    coil_gridding(transforms[f], batch.channels, task.known.field)
        .adjoint(batch.frames[f].samples.data(), gridded.data());
    std::vector<Complex> values = gridded.to_host();
    undo_whitening(task, values);
    images.values.insert(images.values.end(), values.begin(), values.end());
    for (const FrameKey& key : by_channel({&batch.labels[f].key, 1}, batch.channels))
      images.frames.push_back(std::ranges::lower_bound(frames, key) - frames.begin());
  }
  return images;
}

Method coil_images(const Request& request) {
  refuse_other_channels(request);
  if (request.layout.roles.multiband > 1 || request.layout.has_shot_phases())
    throw Error("the coil-images pipeline cannot separate simultaneous slices, or shots with phases of their own");
  warn_of_zero_filling(request.gaps, request.pipeline, request.journal);
  const std::vector<FrameKey> frames = by_channel(request.layout.frames, request.channels);
  const auto plan = [frames](const Task& task) {
    const auto footprint = [task] {
      std::vector<LinearOperator> all;
      for (const auto& transform : task.context.planner.plan(task.batch.frames))
        all.push_back(coil_gridding(transform, task.batch.channels, task.known.field));
      const Index size = task.batch.channels * task.batch.frame_voxels();
      return plans_footprint(all) + on_host<Complex>((2 * std::ssize(all) + 1) * size) +
             (held<Complex>(size) + all.front().own_footprint().applied(static_cast<double>(all.size()))).released();
    };
    return Work{footprint, [task, frames] { return std::vector{images_of_coils(task, frames)}; }};
  };
  const Values values = request.options.keep_phase ? Values::complex : Values::magnitude;
  return {{}, {{"", "coil images", values, "", frames, false, request.layout.frames.size() == 1}}, plan};
}

}  // namespace

Pipeline coil_maps_pipeline() {
  return {"coil-maps", "The coil maps that sense would use, as --coil-maps takes them", coil_maps};
}

Pipeline coil_images_pipeline() {
  return {"coil-images", "The image of each channel, as direct makes it", coil_images};
}

}  // namespace mrirecon
