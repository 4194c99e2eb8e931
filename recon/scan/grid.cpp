#include "recon/scan/grid.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

void check_matrix(const char* which, const Shape& matrix) {
  if (std::min({matrix.x, matrix.y, matrix.z}) < 1) {
    throw Error("the header's {} matrix is {} x {} x {}; every size must be given", which, matrix.x, matrix.y,
                matrix.z);
  }
  if (std::max({matrix.x, matrix.y, matrix.z}) > limits::matrix_axis || voxels(matrix) > limits::matrix_voxels) {
    throw Error("the {} matrix of {} x {} x {} is too large: the limits are {} an axis and {} voxels", which, matrix.x,
                matrix.y, matrix.z, limits::matrix_axis, limits::matrix_voxels);
  }
}

/// No scanner has a field of view under 2 mm, so such a header is in metres.
void convert_metres(Space& space, Journal& journal) {
  const double largest = std::max(space.fov_mm.x, space.fov_mm.y);
  if (largest <= 0 || largest >= 2) return;
  journal.warn("fov", fmt::format("the header's field of view is {:.3g}, which is read as metres", largest));
  space.fov_mm = {1000 * space.fov_mm.x, 1000 * space.fov_mm.y, (space.fov_mm.z < 1 ? 1000 : 1) * space.fov_mm.z};
}

}  // namespace

Grid make_grid(const EncodingSpace& space, bool volume, Journal& journal) {
  space.require(EncodingSpace::Numbers::size);
  Space encoded = space.encoded;
  Space recon = space.recon;
  if (encoded.matrix.z == 0) encoded.matrix.z = 1;
  check_matrix("encoded", encoded.matrix);
  for (int axis = 0; axis < 3; ++axis) {
    if (recon.matrix[axis] == 0) recon.matrix[axis] = encoded.matrix[axis];
  }
  if (!volume) encoded.matrix.z = recon.matrix.z = 1;
  check_matrix("reconstruction", recon.matrix);
  convert_metres(encoded, journal);
  convert_metres(recon, journal);

  Grid grid{encoded.matrix, {}, {}, recon.matrix, {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto encoded_size = static_cast<double>(encoded.matrix[axis]);
    double voxel_mm = 1;
    if (recon.fov_mm[axis] > 0) {
      voxel_mm = recon.fov_mm[axis] / static_cast<double>(recon.matrix[axis]);
    } else if (encoded.fov_mm[axis] > 0) {
      voxel_mm = encoded.fov_mm[axis] / encoded_size;
    } else if (encoded_size > 1) {
      grid.fov_known = false;
    }
    const bool given = encoded.fov_mm[axis] > 0 && encoded_size > 1;
    grid.encoded_fov_mm[axis] = given ? encoded.fov_mm[axis] : voxel_mm * encoded_size;
    grid.transform[axis] = std::llround(std::clamp(grid.encoded_fov_mm[axis] / voxel_mm, 1.0, 1e9));
    // Where the ratio is not whole, this differs a little from the header's voxel, and is the true one.
    grid.voxel_mm[axis] = grid.encoded_fov_mm[axis] / static_cast<double>(grid.transform[axis]);
  }
  check_matrix("transform (encoded field of view over voxel size)", grid.transform);
  if (!grid.fov_known) journal.warn("fov", "the header gives no field of view, so voxels are taken to be 1 mm");
  return grid;
}

}  // namespace mrirecon
