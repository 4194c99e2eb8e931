#pragma once

#include <optional>
#include <span>

#include "primitives/core/shape.hpp"

namespace mrirecon {

/// How an image differs from a reference on the same grid, over the voxels that are finite in both.
struct Similarity {
  Index voxels = 0;
  /// The factor on the image that brings it nearest to the reference.
  double scale = 1;
  /// The norm of the difference over that of the reference, with that factor and without it.
  double error = 0;
  double unscaled_error = 0;
  /// With the factor. There is none if no whole window is finite, or if the reference is flat.
  std::optional<double> ssim;
};

/// The two hold any number of volumes of this shape. SSIM (Wang et al., IEEE Trans. Image Process. 13:600, 2004) is the
/// mean over all windows of 7 x 7 voxels within the slices, with the range of the reference as the dynamic range.
Similarity measure_similarity(std::span<const float> image, std::span<const float> reference, const Shape& shape);

}  // namespace mrirecon
