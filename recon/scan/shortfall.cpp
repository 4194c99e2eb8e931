#include "recon/scan/shortfall.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mrirecon {

void ShortfallWatch::add(const ScanSource& source, const ScanLayout& layout, Journal& journal) {
  // Calibration comes with some repetitions and not with others.
  const auto only_images = [&](Index i) {
    return !source.index[i].has_any(Flag::calibration_only, Flag::calibration_and_imaging);
  };
  for (const Slice& slice : layout.slices) {
    for (const auto& image : slice.images) {
      FrameKey others = image.first;
      others.repetition = 0;
      const Index count = std::ranges::count_if(image.second, only_images);
      Index& fewest = fewest_.try_emplace({slice.counter, others}, count).first->second;
      // Interleaved patterns differ by a line.
      if (count + 1 < fewest && 10 * count < 9 * fewest) {
        journal.warn(
            "short repetition",
            fmt::format("repetition {} has {} readouts where earlier ones have {} or more, so its image may be "
                        "wrong; the scan may have been cut short",
                        image.first.repetition, count, fewest));
      }
      fewest = std::min(fewest, count);
    }
  }
}

}  // namespace mrirecon
