#pragma once

#include <span>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/host_memory.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Complex volumes of one shape on the host, one after another.
struct Volumes {
  Shape shape{};
  Index count = 0;
  HostArray<Complex> values;
};

/// Summed in double precision, since the squares of a scanner's values may not fit a float.
inline float magnitude(Complex value) {
  return static_cast<float>(std::sqrt(double{value.re} * value.re + double{value.im} * value.im));
}

/// The axis that an image's slices lie across: the third, unless the image is a single plane across another.
inline int normal_axis_of(const Shape& matrix) {
  return matrix.z > 1 && matrix.x == 1 ? 0 : matrix.z > 1 && matrix.y == 1 ? 1 : 2;
}

bool all_finite(std::span<const Complex> values);

/// Gives each value that is not finite the mean of its neighbours, from the finite ones outward. Returns false, and
/// leaves zeros, if none is finite.
bool fill_gaps(std::span<float> values, const Shape& shape);

/// Calls `visit` with the index of each voxel that shares a face with this one.
template <class Visit>
void for_each_neighbour(const Shape& shape, Index voxel, const Visit& visit) {
  const Shape at = position_in(shape, voxel);
  const Shape stride{1, shape.x, shape.x * shape.y};
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] > 0) visit(voxel - stride[axis]);
    if (at[axis] + 1 < shape[axis]) visit(voxel + stride[axis]);
  }
}

/// Crops or pads each volume about its centre, which is index floor(N / 2).
std::vector<Complex> resize_about_centre(std::span<const Complex> values, const Shape& from, const Shape& to);

}  // namespace mrirecon
