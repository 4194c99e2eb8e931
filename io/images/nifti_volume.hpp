#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// One volume of real values, with any affine geometry. ITK refuses a shear, and reads NaN as 0.
struct NiftiVolume {
  /// In the patient's LPS coordinates: the first voxel, and the step along each axis.
  struct Affine {
    Vector origin_mm;
    Triple<Vector> steps_mm;
  };

  Shape shape;
  std::vector<float> values;
  /// From the sform, which is where registration writes its result, or else from the qform.
  std::optional<Affine> affine;
};

NiftiVolume read_nifti_volume(const std::filesystem::path& path);

}  // namespace mrirecon
