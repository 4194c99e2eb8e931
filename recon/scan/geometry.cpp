#include "recon/scan/geometry.hpp"

#include <algorithm>
#include <numeric>

namespace mrirecon {
namespace {

Vector unit(const Vector& v) { return step({}, 1 / std::sqrt(dot(v, v)), v); }

}  // namespace

Vector Geometry::position_of(const Shape& voxel) const {
  Vector position = centre_mm;
  for (int axis = 0; axis < 3; ++axis) {
    const Index offset = voxel[axis] - matrix[axis] / 2;
    position = step(position, static_cast<double>(offset) * voxel_mm[axis], directions[axis]);
  }
  return position;
}

std::optional<Triple<Vector>> directions_of(const AcquisitionHeader& readout) {
  const Vector read = unit(to_vector(readout.directions.x));
  const Vector phase = unit(to_vector(readout.directions.y));
  // Written so that the NaN from a zero vector fails it.
  if (!(std::abs(dot(read, phase)) < 0.02)) return std::nullopt;
  const Vector square_phase = unit(step(phase, -dot(read, phase), read));
  const Vector normal = cross(read, square_phase);
  return Triple<Vector>{read, square_phase,
                        step({}, dot(normal, to_vector(readout.directions.z)) < 0 ? -1 : 1, normal)};
}

bool are_aligned(const Geometry& a, const Geometry& b) {
  return std::min(dot(a.directions.x, b.directions.x), dot(a.directions.y, b.directions.y)) > 0.9999;
}

std::optional<Geometry> stack(std::span<const Geometry> slices) {
  Geometry whole = slices.front();
  if (slices.size() == 1) return whole;
  const Index depth = whole.matrix.z;
  const Vector first_voxel = whole.position_of({0, 0, 0});
  if (depth == 1) {
    whole.voxel_mm.z = dot(step(slices.back().centre_mm, -1, whole.centre_mm), whole.directions.z) /
                       static_cast<double>(slices.size() - 1);
  }
  whole.matrix.z *= std::ssize(slices);
  whole.centre_mm = step(whole.centre_mm, 1, step(first_voxel, -1, whole.position_of({0, 0, 0})));

  const double tolerance_mm = 0.04 * std::min({whole.voxel_mm.x, whole.voxel_mm.y, whole.voxel_mm.z});
  for (Index i = 0; i < std::ssize(slices); ++i) {
    for (const Shape corner : {Shape{0, 0, 0}, {whole.matrix.x, 0, 0}, {0, whole.matrix.y, depth - 1}}) {
      const Vector expected = whole.position_of({corner.x, corner.y, corner.z + i * depth});
      if (!(distance(slices[i].position_of(corner), expected) < tolerance_mm)) return std::nullopt;
    }
  }
  return whole;
}

std::vector<Stack> split_into_stacks(std::span<const Geometry> slices) {
  std::vector<Index> left(slices.size());
  std::iota(left.begin(), left.end(), 0);
  if (const auto whole = stack(slices)) return {{*whole, left}};
  std::vector<Stack> stacks;
  while (!left.empty()) {
    const Geometry& first = slices[left.front()];
    const auto others = std::stable_partition(left.begin(), left.end(), [&](Index i) {
      const Vector offset = step(slices[i].centre_mm, -1, first.centre_mm);
      return &slices[i] == &first ||
             (are_aligned(first, slices[i]) &&
              std::hypot(dot(offset, first.directions.x), dot(offset, first.directions.y)) < first.voxel_mm.x);
    });
    std::vector<Index> parallel(left.begin(), others);
    left.erase(left.begin(), others);
    std::ranges::stable_sort(parallel, {}, [&](Index i) { return dot(slices[i].centre_mm, first.directions.z); });
    std::vector<Geometry> run;
    for (const Index i : parallel) {
      run.push_back(slices[i]);
      const auto longer = run.size() > 1 ? stack(run) : std::nullopt;
      if (!longer) {
        run = {slices[i]};
        stacks.emplace_back();
      }
      stacks.back().geometry = longer.value_or(slices[i]);
      stacks.back().slices.push_back(i);
    }
  }
  return stacks;
}

bool has_moved(const AcquisitionHeader& from, const AcquisitionHeader& to, double distance_mm) {
  const auto before = directions_of(from);
  const auto after = directions_of(to);
  return distance(to_vector(from.position_mm), to_vector(to.position_mm)) > distance_mm ||
         (before && after && !are_aligned({.directions = *before}, {.directions = *after}));
}

}  // namespace mrirecon
