#include "recon/imaging/contrasts.hpp"

#include <set>

#include "pipelines/coil_images.hpp"

namespace mrirecon {

void check_times(const ScanLayout& layout, std::span<const double> by_contrast, std::string_view kind, Index least,
                 std::string_view purpose) {
  const bool echoes = kind == "echo";
  const char* option = echoes ? "--te" : "--ti";
  std::set<std::uint16_t> contrasts;
  for (const FrameKey& key : layout.frames) contrasts.insert(key.contrast);
  if (std::ssize(contrasts) < least) {
    throw Error("{} needs at least {} {}, one for each contrast counter, and the scan has {}", purpose, least,
                echoes ? "echoes" : "inversion times", contrasts.size());
  }
  if (by_contrast.size() <= *contrasts.rbegin()) {
    throw Error("the scan has {} contrasts but only {} {} times ({}); give them all with {}", *contrasts.rbegin() + 1,
                by_contrast.size(), kind, echoes ? "TE" : "TI", option);
  }
  for (const Slice& slice : layout.slices) {
    std::map<FrameKey, std::set<double>> times;
    for (const auto& image : slice.images) {
      const double time = by_contrast[image.first.contrast];
      if (time >= 0 && time <= 1e6) {
        times[image.first.but_contrast()].insert(time);
      } else {
        throw Error("an {} time of {} ms cannot be right; give the times with {}", kind, time, option);
      }
    }
    for (const auto& each : times) {
      if (std::ssize(each.second) >= least) continue;
      throw Error("{} needs {} different {} times, and an image of slice {} has {}; if they differ, give them with {}",
                  purpose, least, kind, slice.counter, each.second.size(), option);
    }
  }
}

Images contrast_images(const Batch& batch, Context& context, Strength strength) {
  return std::move((context.iterative ? unfold(batch, context, strength) : combine_coil_images(batch, context)).front());
}

Images real_images(std::span<const float> values, float scale) {
  Images images{std::vector<Complex>(values.size()), scale};
  std::ranges::transform(values, images.values.begin(), [](float value) { return Complex{value, 0}; });
  return images;
}

}  // namespace mrirecon
