#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "recon/scan/geometry.hpp"

namespace mrirecon {

/// An image as a file holds it, with any affine geometry.
struct StoredImage {
  /// In the patient's LPS coordinates: the first voxel, and the step along each axis.
  struct Affine {
    Vector origin_mm;
    Triple<Vector> steps_mm;
  };

  Shape shape;
  /// All further axes, as one.
  Index frames = 1;
  /// [frame][voxel]. Complex values are taken by their magnitude.
  std::vector<float> values;
  std::optional<Affine> affine;

  [[nodiscard]] std::span<const float> frame(Index number) const {
    return std::span(values).subspan(number * voxels(shape), voxels(shape));
  }
  /// Without an affine the voxels are 1 mm and axial. A shear leaves the directions at other than right angles.
  [[nodiscard]] Geometry geometry() const;
};

enum class Content { one_real_volume, any };

/// Reads a NIfTI-1, an NRRD or one of BART's arrays, by its name.
StoredImage read_stored_image(const std::filesystem::path& path, Content content);

/// The geometry is the sform, which is where registration writes its result, or else the qform. ITK would refuse a
/// shear, and read NaN as 0.
StoredImage read_stored_nifti(const std::filesystem::path& path, Content content);
/// ITK would refuse complex values with several frames.
StoredImage read_stored_nrrd(const std::filesystem::path& path, Content content);

/// Throws unless an image of so many values, which a header has promised, is wanted and within the limit.
void check_content(const std::filesystem::path& path, Content content, double values, bool is_one_real_volume);

}  // namespace mrirecon
