#include "data/phantom.hpp"

#include <algorithm>
#include <array>

namespace mrirecon {
namespace {

using Point = Triple<float>;

/// In half fields of view. Each is painted over those before it.
struct Ellipsoid {
  Point centre;
  Point radii;
  float turn;
  float value;
  float anatomy;
};

constexpr Ellipsoid parts[] = {
    {{0, 0, 0}, {0.74F, 0.9F, 0.92F}, 0, 0.95F, 0.6F},                    // scalp
    {{0, 0, 0}, {0.69F, 0.85F, 0.87F}, 0, 0.15F, 0.1F},                   // skull
    {{0, 0.01F, 0}, {0.65F, 0.8F, 0.82F}, 0, 0.55F, 0.8F},                // grey matter
    {{0.01F, 0.03F, 0.02F}, {0.53F, 0.67F, 0.68F}, 0.05F, 0.72F, 0.5F},   // white matter
    {{-0.15F, -0.02F, 0.05F}, {0.07F, 0.3F, 0.35F}, 0.25F, 0.22F, 1.0F},  // right ventricle
    {{0.14F, -0.06F, 0.05F}, {0.05F, 0.22F, 0.3F}, -0.3F, 0.22F, 1.0F},   // left ventricle
    {{0.33F, -0.36F, 0.08F}, {0.11F, 0.09F, 0.25F}, 0.6F, 1.0F, 0.75F},   // a lesion at the left front
    {{-0.3F, 0.38F, -0.1F}, {0.12F, 0.07F, 0.3F}, -0.7F, 0.45F, 0.5F},    // a faint one at the right back
    {{0.02F, 0.5F, 0}, {0.04F, 0.04F, 0.5F}, 0, 1.0F, 0.2F},              // three rods, finer and finer
    {{0.13F, 0.48F, 0}, {0.025F, 0.025F, 0.4F}, 0, 1.0F, 0.2F},           //
    {{0.22F, 0.45F, 0}, {0.014F, 0.014F, 0.3F}, 0, 1.0F, 0.2F},           //
    {{-0.1F, -0.3F, 0.5F}, {0.15F, 0.12F, 0.1F}, 0, 0.95F, 0.3F}};        // a mark at the top

/// Calls `body(voxel, point)` in parallel.
template <class Body>
void for_each_point(const Shape& shape, const Body& body) {
  const auto place = [](Index index, Index size) {
    const Index offset = index - size / 2;
    return 2 * static_cast<float>(offset) / static_cast<float>(size);
  };
#pragma omp parallel for collapse(2)
  for (Index z = 0; z < shape.z; ++z) {
    for (Index y = 0; y < shape.y; ++y) {
      for (Index x = 0; x < shape.x; ++x) {
        body(flat_index(shape, x, y, z), Point{place(x, shape.x), place(y, shape.y), place(z, shape.z)});
      }
    }
  }
}

/// The share of a voxel of width `edge` that lies inside.
float filling(const Ellipsoid& part, const Point& point, float edge) {
  const float x = point.x - part.centre.x;
  const float y = point.y - part.centre.y;
  const float reach = std::max(part.radii.x, part.radii.y) + 2 * edge;
  if (std::abs(x) > reach || std::abs(y) > reach) return 0;
  const Complex turned = times_conj(Complex{x, y}, phasor(part.turn / two_pi));
  const Point u{turned.re / part.radii.x, turned.im / part.radii.y, (point.z - part.centre.z) / part.radii.z};
  const float radius = std::hypot(u.x, u.y, u.z);
  if (radius == 0) return 1;
  const float slope = std::hypot(u.x / part.radii.x, u.y / part.radii.y, u.z / part.radii.z) / radius;
  const float t = std::clamp(0.5F + (1 - radius) / (2 * slope * edge), 0.0F, 1.0F);
  return t * t * (3 - 2 * t);
}

/// One value for each part.
using Palette = std::array<float, std::size(parts)>;

float paint(const Shape& shape, const Point& point, const Palette& palette) {
  const float edge = 2 / static_cast<float>(std::max({shape.x, shape.y, shape.z}));
  float value = 0;
  for (std::size_t i = 0; i < palette.size(); ++i) value += filling(parts[i], point, edge) * (palette[i] - value);
  return value;
}

/// A sum of plane waves in all directions, with a root mean square of 1. Their frequencies are spread evenly over the
/// octaves from `lowest` to `highest` cycles per field of view, and each octave has half the power of the one below.
class Waves {
 public:
  Waves(double lowest, double highest, int count, unsigned seed) {
    double total = 0;
    for (int i = 0; i < count; ++i) {
      const auto spread = [i](double irrational) { return std::fmod((i + 0.5) * irrational, 1.0); };
      const double cycles = lowest * std::pow(highest / lowest, (i + 0.5) / count);
      const double z = 2 * spread(std::numbers::sqrt2) - 1;
      const Complex across = phasor(spread(std::numbers::phi)) * static_cast<float>(std::sqrt(1 - z * z));
      const auto radians = static_cast<float>(std::numbers::pi * cycles);
      waves_.push_back({{radians * across.re, radians * across.im, radians * static_cast<float>(z)},
                        static_cast<float>(two_pi * spread(std::numbers::sqrt3 * seed * (i + 1))),
                        static_cast<float>(1 / std::sqrt(cycles))});
      total += 0.5 / cycles;
    }
    for (Wave& wave : waves_) wave.amplitude /= static_cast<float>(std::sqrt(total));
  }

  float operator()(const Point& p) const {
    float sum = 0;
    for (const Wave& wave : waves_)
      sum += wave.amplitude * std::sin(wave.slope.x * p.x + wave.slope.y * p.y + wave.slope.z * p.z + wave.phase);
    return sum;
  }

 private:
  struct Wave {
    Point slope;
    float phase;
    float amplitude;
  };

  std::vector<Wave> waves_;
};

}  // namespace

void add_texture(Volumes& phantom, unsigned seed) {
  const Shape& shape = phantom.shape;
  const auto side = static_cast<double>(std::max({shape.x, shape.y, shape.z, Index{16}}));
  const Waves folds(side / 22, side / 8, 24, seed);
  const Waves grain(side / 16, side / 2, 64, seed);
  for_each_point(shape, [&](Index voxel, const Point& p) {
    Complex& value = phantom.values[voxel];
    if (power(value) == 0) return;
    // Grey and white matter lie to either side of the folds' zeros, and dark sulci where they are lowest.
    const float fold = folds(p);
    const float sulcus = 0.5F + 0.5F * std::tanh(-3 * (fold + 1.3F));
    value = value * ((0.87F + 0.13F * std::tanh(2 * fold)) * (1 - 0.6F * sulcus) * (1 + 0.04F * grain(p)));
  });
}

Volumes make_phantom(const Shape& shape) { return make_phantom(shape, std::identity()); }

Volumes make_phantom(const Shape& shape, const std::function<float(float brightness)>& value_for) {
  Palette palette{};
  std::ranges::transform(parts, palette.begin(), value_for, &Ellipsoid::value);
  Volumes phantom{shape, 1, HostArray<Complex>(voxels(shape), Complex{0, 0})};
  for_each_point(shape, [&](Index voxel, const Point& p) {
    phantom.values[voxel] = phasor(0.1 * p.x - 0.05 * p.y * p.y + 0.04 * p.z) * paint(shape, p, palette);
  });
  return phantom;
}

std::vector<float> make_anatomy(const Shape& shape) {
  Palette palette{};
  std::ranges::transform(parts, palette.begin(), &Ellipsoid::anatomy);
  std::vector<float> anatomy(voxels(shape));
  for_each_point(shape, [&](Index voxel, const Point& p) { anatomy[voxel] = paint(shape, p, palette); });
  return anatomy;
}

std::vector<float> make_relaxation_times(const Volumes& phantom, bool t1) {
  std::vector<float> times_ms;
  for (const Complex value : phantom.values) {
    const float square = power(value);
    times_ms.push_back(square == 0 ? 0 : t1 ? 400 + 1400 * square : 30 + 120 * square);
  }
  return times_ms;
}

std::vector<float> make_field(const Shape& shape) {
  std::vector<float> field(voxels(shape));
  for_each_point(shape, [&](Index voxel, const Point& p) {
    const float from_sinus = std::hypot(p.x - 0.1F, p.y + 0.6F, 0.5F * p.z);
    field[voxel] =
        1.6F * std::exp(-6 * from_sinus * from_sinus) + std::tanh(0.9F * p.x - 0.7F * p.y * p.y + 0.3F * p.z);
  });
  const auto ends = std::ranges::minmax(field);
  for (float& value : field) value = 2 * (value - ends.min) / (ends.max - ends.min) - 1;
  return field;
}

Volumes make_coil_maps(const Shape& shape, Index coils) {
  const Index rings = shape.z == 1 || coils < 4 ? 1 : coils < 24 ? 2 : 4;
  std::vector<Point> centres;
  for (Index coil = 0; coil < coils; ++coil) {
    const Complex around = phasor(0.06 + static_cast<double>(coil) / static_cast<double>(coils)) * 1.5F;
    const float height =
        rings == 1 ? 0 : 1.4F * (static_cast<float>(coil % rings) / static_cast<float>(rings - 1) - 0.5F);
    centres.push_back({around.re, around.im, height});
  }
  Volumes maps{shape, coils, HostArray<Complex>(coils * voxels(shape))};
  for_each_point(shape, [&](Index voxel, const Point& p) {
    float sum = 0;
    for (Index coil = 0; coil < coils; ++coil) {
      // The field falls off with distance, and its phase is the bearing from the coil.
      const Complex across{p.x - centres[coil].x, p.y - centres[coil].y};
      const float spread = 0.3F + power(across) + (p.z - centres[coil].z) * (p.z - centres[coil].z);
      const Complex value = coils == 1 ? Complex{1, 0} : across * (1 / (spread * spread));
      maps.values[coil * voxels(shape) + voxel] = value;
      sum += power(value);
    }
    for (Index i = voxel; i < coils * voxels(shape); i += voxels(shape))
      maps.values[i] = maps.values[i] * (1 / std::sqrt(sum));
  });
  return maps;
}

}  // namespace mrirecon
