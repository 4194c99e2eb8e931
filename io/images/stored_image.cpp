#include "io/images/stored_image.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "primitives/core/error.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

StoredImage read_stored_array(const std::filesystem::path& path, Content content) {
  const cfl::Reader reader(path);
  const cfl::Extents& extents = reader.extents();
  check_content(path, content, static_cast<double>(extents.elements()), extents.elements() == extents.stride(3));
  StoredImage image{{extents[0], extents[1], extents[2]}, extents.elements() / extents.stride(3)};
  const HostArray<Complex> values = reader.read_whole();
  // The format has no real type, so a signed map, such as a field, is told by its values.
  const bool is_real = std::ranges::all_of(values, [](Complex value) { return value.im == 0; });
  check_content(path, content, 0, is_real);
  for (const Complex value : values) image.values.push_back(is_real ? value.re : magnitude(value));
  return image;
}

}  // namespace

Geometry StoredImage::geometry() const {
  Geometry geometry{shape, {1, 1, 1}};
  if (!affine) return geometry;
  geometry.centre_mm = affine->origin_mm;
  for (int axis = 0; axis < 3; ++axis) {
    const Index middle = shape[axis] / 2;
    geometry.voxel_mm[axis] = distance(affine->steps_mm[axis], {});
    geometry.directions[axis] = step({}, 1 / geometry.voxel_mm[axis], affine->steps_mm[axis]);
    geometry.centre_mm = step(geometry.centre_mm, static_cast<double>(middle), affine->steps_mm[axis]);
  }
  return geometry;
}

void check_content(const std::filesystem::path& path, Content content, double values, bool is_one_real_volume) {
  if (content == Content::one_real_volume && !is_one_real_volume)
    throw Error("{} must be one volume of real values", path.string());
  if (values > static_cast<double>(limits::matrix_voxels))
    throw Error("{} is past the limit of {} voxels", path.string(), limits::matrix_voxels);
}

StoredImage read_stored_image(const std::filesystem::path& path, Content content) {
  if (path.extension() == ".nrrd") return read_stored_nrrd(path, content);
  return cfl::names_array(path) ? read_stored_array(path, content) : read_stored_nifti(path, content);
}

}  // namespace mrirecon
