#pragma once

#include <vector>

#include "recon/base/volume.hpp"

namespace mrirecon {

/// What a report shows of one slice beside its images.
struct Exhibits {
  /// Where one image has samples, seen along an axis of k-space.
  struct Pattern {
    /// The axes that run across and down.
    int across;
    int down;
    Index width;
    Index height;
    /// [row][column], with k = 0 in the middle.
    std::vector<float> counts;
  };

  /// The place of the slice in the layout.
  Index slice = 0;
  std::vector<Pattern> sampling;
  /// The middle plane of the first channels' maps, on the image's matrix. It is empty if the pipeline uses none.
  Volumes coil_maps;
  /// [channel][channel]: the magnitude of the correlation that whitening removes. It is empty without a noise scan.
  std::vector<float> noise_correlation;
};

}  // namespace mrirecon
