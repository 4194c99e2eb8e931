#pragma once

#include "io/images/stored_image.hpp"

namespace mrirecon {

struct Resampled {
  /// Past its border the image is continued, which adds no edge.
  std::vector<float> values;
  /// For each voxel: 1 if the image reaches into it.
  std::vector<std::uint8_t> is_covered;
};

/// Takes a frame of an image that has an affine onto a grid. Each voxel gets the mean of linear interpolations spread
/// over it, about one for each voxel of the image that it spans. `name` is for messages.
Resampled resample(const StoredImage& image, Index frame, const Geometry& grid, const std::string& name);

}  // namespace mrirecon
