#include "pipelines/pipeline.hpp"
#include "recon/imaging/finishing.hpp"
#include "recon/imaging/noise_maps.hpp"
#include "recon/imaging/sliding_window.hpp"

namespace mrirecon {
namespace {

constexpr OwnOption window{"window", "The frames in the sliding window of realtime (default: 3)",
                           OwnOption::Kind::integer, 1, 64};

Method realtime(const Request& request) {
  const Options& options = request.options;
  const ScanLayout& layout = request.layout;
  if (layout.cartesian || layout.solved.z > 1)
    throw Error("real time needs radial or spiral slices; this scan can go to auto");
  if (options.measures_noise()) throw Error("real-time frames have no SNR units or g-factor");
  if (request.has_maps || request.has_prior) throw Error("real-time frames take no coil maps or prior");

  std::set<std::pair<int, int>> series;
  for (const FrameKey& key : layout.frames) series.emplace(key.contrast, key.set);
  const WindowSettings settings{static_cast<Index>(window.in<double>(options).value_or(3)),
                                options.iterations.value_or(10), options.lambda.value_or(0.003F), std::ssize(series)};
  // A coarser kernel can be indefinite by more than lambda makes up for.
  const Needs needs{Grouping::in_order,
                    {.normal_operator = true},
                    {std::min(options.accuracy, Options{}.accuracy)},
                    {"iterations", "lambda", "accuracy"},
                    true};

  const auto plan = [settings, options, voxel_mm = layout.grid.voxel_mm.x](const Task& task) {
    return with_noise_maps(at_echo_time(sliding_window(settings, voxel_mm, task), options, task), options, task);
  };
  return {needs, image_series(request), plan};
}

}  // namespace

Pipeline realtime_pipeline() {
  return {.name = "realtime",
          .summary = "Sliding-window SENSE on radial or spiral frames, each from the one before",
          .method = realtime,
          .options = {window},
          .is_real_time = true};
}

}  // namespace mrirecon
