#include "recon/scan/delays.hpp"

#include <numbers>

namespace mrirecon {
namespace {

/// It is zero for a readout that ends where it began.
Vector direction_of(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) {
  Vector along{};
  for (int axis = 0; axis < 3; ++axis) along[axis] = (last[axis] - first[axis]) / voxel_mm[axis];
  const double length = distance(along, {});
  return length > 0 ? step({}, 1 / length, along) : Vector{};
}

}  // namespace

Vector GradientDelays::shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const {
  const Vector along = direction_of(first, last, voxel_mm);
  Vector moved{};
  for (int axis = 0; axis < 3; ++axis) moved[axis] = dot(rows[axis], along) * voxel_mm[axis];
  return moved;
}

double GradientDelays::turns(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const {
  return dot(phase, direction_of(first, last, voxel_mm)) / (2 * std::numbers::pi);
}

}  // namespace mrirecon
