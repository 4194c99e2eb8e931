#include "recon/assembly/empty_directions.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace mrirecon {
namespace {

using Directions = std::vector<KPoint>;

constexpr double degree = two_pi / 360;

/// Nearer the centre than this, in cycles per voxel, gradient delays decide a sample's direction.
constexpr float least_radius = 0.06F;

/// Of samples drawn at random, since any stride falls in step with some number of readouts.
Directions sampled_directions(const Trajectory& points, bool in_plane) {
  const std::size_t wanted = in_plane ? 2048 : 16384;
  std::minstd_rand engine;
  std::uniform_int_distribution<std::size_t> any(0, points.size() - 1);
  Directions directions;
  for (std::size_t draw = 0; draw < 8 * wanted && directions.size() < wanted; ++draw) {
    KPoint k = points[any(engine)];
    if (in_plane) k.z = 0;
    const float radius = std::hypot(k.x, k.y, k.z);
    if (radius > least_radius) directions.push_back({k.x / radius, k.y / radius, k.z / radius});
  }
  return directions;
}

/// Evenly over the circle or the sphere, by steps of the golden angle.
Directions even_directions(bool in_plane) {
  const int count = in_plane ? 233 : 1597;
  Directions directions;
  for (int i = 0; i < count; ++i) {
    const double z = in_plane ? 0 : (2.0 * i + 1) / count - 1;
    const Complex around = phasor(i * std::numbers::phi) * static_cast<float>(std::sqrt(1 - z * z));
    directions.push_back({around.re, around.im, static_cast<float>(z)});
  }
  return directions;
}

/// The angle from each even direction to the nearest sampled one, or to the first found within `enough`.
std::vector<double> distances(const Directions& sampled, bool in_plane, double enough) {
  const auto near = static_cast<float>(std::cos(enough));
  std::vector<double> angles;
  for (const KPoint& probe : even_directions(in_plane)) {
    float best = -1;
    for (auto k = sampled.begin(); k != sampled.end() && best < near; ++k)
      best = std::max(best, probe.x * k->x + probe.y * k->y + probe.z * k->z);
    angles.push_back(std::acos(std::min(best, 1.0F)));
  }
  return angles;
}

std::optional<double> empty_among(const Trajectory& points, bool in_plane, Index shortest_extent) {
  const Directions sampled = sampled_directions(points, in_plane);
  // A wedge of twice 5 degrees adds an error of a few percent. A short axis has wide steps between its partitions.
  const double harmless = 5 * degree + std::atan(4.0 / static_cast<double>(shortest_extent));
  if (sampled.empty() || std::ranges::max(distances(sampled, in_plane, harmless)) <= harmless) return std::nullopt;

  // Few spokes leave wide gaps too, but all alike: with golden angles the widest is under 4 times the median.
  std::vector<double> angles = distances(sampled, in_plane, 0);
  std::ranges::sort(angles);
  if (angles.back() < std::min(8 * angles[angles.size() / 2], 40 * degree)) return std::nullopt;
  return 2 * angles.back() / degree;
}

}  // namespace

std::optional<double> empty_directions(const Sampling& trajectory) {
  const Shape& shape = trajectory.shape;
  const Index in_plane = std::min(shape.x, shape.y);
  if (trajectory.size() == 0 || in_plane < 4) return std::nullopt;
  const std::optional<double> wedge = empty_among(trajectory.trajectory(), true, in_plane);
  if (wedge || shape.z < 4) return wedge;
  return empty_among(trajectory.trajectory(), false, std::min(in_plane, shape.z));
}

}  // namespace mrirecon
