#pragma once

#include <optional>
#include <span>
#include <vector>

#include "recon/scan/acquisition.hpp"

namespace mrirecon {

/// In the patient's coordinates: x to the left, y to the back, z to the head (LPS).
using Vector = Triple<double>;

inline double dot(const Vector& a, const Vector& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// a + scale * b
inline Vector step(const Vector& a, double scale, const Vector& b) {
  return {a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

inline double distance(const Vector& a, const Vector& b) { return std::sqrt(dot(step(a, -1, b), step(a, -1, b))); }

inline Vector to_vector(const Triple<float>& v) { return {v.x, v.y, v.z}; }

inline Triple<float> to_floats(const Vector& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

/// The columns of the rotation by the unit quaternion with this real part and this imaginary part.
inline Triple<Vector> rotation_of(double w, const Vector& v) {
  Triple<Vector> columns{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int axis = 0; axis < 3; ++axis) {
    Vector& u = columns[axis];
    u = step(step(step({}, w * w - dot(v, v), u), 2 * v[axis], v), 2 * w, cross(v, u));
  }
  return columns;
}

/// Where an image lies in the patient.
struct Geometry {
  Shape matrix{};
  Triple<double> voxel_mm{};
  /// Of voxel floor(N / 2) on each axis.
  Vector centre_mm{};
  /// Read, phase and slice: orthonormal, and of either handedness.
  Triple<Vector> directions{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  [[nodiscard]] Vector position_of(const Shape& voxel) const;
};

/// A readout's directions made exactly orthonormal, or nothing if they are absent or not at right angles.
std::optional<Triple<Vector>> directions_of(const AcquisitionHeader& readout);

/// Whether the axes of two images run the same ways.
bool are_aligned(const Geometry& a, const Geometry& b);

/// The one volume that these slices or slabs form, in this order, if they are parallel, aligned and evenly spaced.
std::optional<Geometry> stack(std::span<const Geometry> slices);

struct Stack {
  Geometry geometry;
  /// The numbers of its slices or slabs, along its third axis.
  std::vector<Index> slices;
};

/// Deals slices into few volumes.
std::vector<Stack> split_into_stacks(std::span<const Geometry> slices);

/// Whether a readout has turned from an earlier one, or moved by more than that.
bool has_moved(const AcquisitionHeader& from, const AcquisitionHeader& to, double distance_mm);

}  // namespace mrirecon
