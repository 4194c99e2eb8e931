#include "recon/assembly/empty_directions.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace mrirecon {
namespace {

constexpr double degree = two_pi / 360;
constexpr Index worth_threads = Index{1} << 18;

/// A sector of 10 degrees adds an error of a few percent. A short axis has wide steps between its lines.
double harmless_degrees(Index extent) { return 10 + 2 * std::atan(4.0 / static_cast<double>(extent)) / degree; }

/// The whole degrees at which readouts cross a circle in the plane. A spiral has every direction somewhere, so only one
/// radius shows what it lacks. This one lies outside a dense centre, and inside what 6/8 partial Fourier keeps.
std::vector<int> crossings(const Trajectory& points) {
  const Index size = std::ssize(points);
  float reach_x = 0;
  float reach_y = 0;
#pragma omp parallel for reduction(max : reach_x, reach_y) if (size > worth_threads)
  for (Index i = 0; i < size; ++i) {
    reach_x = std::max(reach_x, std::abs(points[i].x));
    reach_y = std::max(reach_y, std::abs(points[i].y));
  }
  const float radius = 0.4F * std::min(reach_x, reach_y);
  const float squared = radius * radius;
  char crossed[360] = {};
#pragma omp parallel for reduction(| : crossed) if (size > worth_threads)
  for (Index i = 1; i < size; ++i) {
    const Complex from{points[i - 1].x, points[i - 1].y};
    const Complex to{points[i].x, points[i].y};
    const float before = power(from);
    const float after = power(to);
    // A long step leads to the next readout.
    if ((before < squared) == (after < squared) || power(to - from) > squared / 4) continue;
    const Complex at = from + (to - from) * ((squared - before) / (after - before));
    crossed[wrap(std::lround(std::atan2(at.im, at.re) / degree), 360)] = 1;
  }
  std::vector<int> degrees;
  for (int at = 0; at < 360; ++at) {
    if (crossed[at] != 0) degrees.push_back(at);
  }
  return degrees;
}

std::optional<double> empty_wedge(const Trajectory& points, Index extent) {
  const std::vector<int> degrees = crossings(points);
  if (degrees.size() < 4) return std::nullopt;
  std::vector<int> gaps{degrees.front() + 360 - degrees.back()};
  for (std::size_t i = 1; i < degrees.size(); ++i) gaps.push_back(degrees[i] - degrees[i - 1]);
  std::ranges::sort(gaps, std::greater());
  // Spokes leave their wedge twice. So do two interleaves, which are told from them by having few crossings.
  const int ordinary = gaps[gaps.size() < 8 ? 1 : 2];
  // Parallel lines leave up to 4.8 ordinary gaps where they graze the circle. Rounding takes up to a degree.
  if (gaps[0] <= harmless_degrees(extent) || gaps[0] <= 5 * (ordinary + 1)) return std::nullopt;
  return gaps[0];
}

/// Of samples drawn at random, since any stride falls in step with some number of readouts.
std::vector<KPoint> sampled_directions(const Trajectory& points) {
  constexpr std::size_t wanted = 16384;
  // Nearer the centre than this, in cycles per voxel, gradient delays decide a sample's direction.
  constexpr float least_radius = 0.06F;
  std::minstd_rand engine;
  std::uniform_int_distribution<std::size_t> any(0, points.size() - 1);
  std::vector<KPoint> directions;
  for (std::size_t draw = 0; draw < 8 * wanted && directions.size() < wanted; ++draw) {
    const KPoint& k = points[any(engine)];
    const float radius = std::hypot(k.x, k.y, k.z);
    if (radius > least_radius) directions.push_back({k.x / radius, k.y / radius, k.z / radius});
  }
  return directions;
}

/// The width of the empty cone about each of many even directions. One under `harmless` is only known to be so.
std::vector<double> cone_degrees(const std::vector<KPoint>& sampled, double harmless) {
  constexpr int count = 1597;
  const auto near = static_cast<float>(std::cos(harmless / 2 * degree));
  std::vector<double> widths;
  for (int i = 0; i < count; ++i) {
    const float z = static_cast<float>(2 * i + 1) / count - 1;
    const Complex around = phasor(i * std::numbers::phi) * std::sqrt(1 - z * z);
    float best = -1;
    for (auto k = sampled.begin(); k != sampled.end() && best < near; ++k)
      best = std::max(best, around.re * k->x + around.im * k->y + z * k->z);
    widths.push_back(2 * std::acos(std::min(best, 1.0F)) / degree);
  }
  return widths;
}

std::optional<double> empty_cone(const Trajectory& points, Index extent) {
  const std::vector<KPoint> sampled = sampled_directions(points);
  const double harmless = harmless_degrees(extent);
  if (sampled.empty() || std::ranges::max(cone_degrees(sampled, harmless)) <= harmless) return std::nullopt;
  // Few spokes leave wide gaps too, but all alike. With half the sphere empty, the median is no longer one of those.
  std::vector<double> widths = cone_degrees(sampled, 0);
  std::ranges::sort(widths);
  if (widths.back() < std::min(8 * widths[widths.size() / 2], 80.0)) return std::nullopt;
  return widths.back();
}

}  // namespace

std::optional<double> empty_directions(const Sampling& trajectory) {
  const Shape& shape = trajectory.shape;
  const Index in_plane = std::min(shape.x, shape.y);
  if (trajectory.size() == 0 || in_plane < 4) return std::nullopt;
  const std::optional<double> wedge = empty_wedge(trajectory.trajectory(), in_plane);
  if (wedge || shape.z < 4) return wedge;
  return empty_cone(trajectory.trajectory(), std::min(in_plane, shape.z));
}

}  // namespace mrirecon
