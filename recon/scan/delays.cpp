#include "recon/scan/delays.hpp"

namespace mrirecon {

Vector GradientDelays::shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const {
  Vector along{};
  for (int axis = 0; axis < 3; ++axis) along[axis] = (last[axis] - first[axis]) / voxel_mm[axis];
  const double length = distance(along, {});
  Vector moved{};
  for (int axis = 0; length > 0 && axis < 3; ++axis) moved[axis] = dot(rows[axis], along) / length * voxel_mm[axis];
  return moved;
}

}  // namespace mrirecon
