#pragma once

#include "recon/calibration/espirit_bodies.hpp"

namespace mrirecon::espirit {

/// Over the image: two orthonormal maps from the eigenpairs on the coarse grid. The operator, interpolated linearly, is
/// applied to the eigenvectors of the nearest coarse voxel.
struct BlendPairs {
  /// [pair][channel, then the eigenvalue][voxel]
  const Complex* coarse;
  Shape grid;
  Shape shape;
  Index channels;
  Complex* maps;
  float* background;

  MRIRECON_HD void operator()(const Site& site) const {
    const Shape at{site.x, site.y, site.z};
    Shape below{};
    Triple<float> part{};
    for (int axis = 0; axis < 3; ++axis) {
      const Index scaled = (at[axis] - shape[axis] / 2) * grid[axis] + (grid[axis] / 2 + grid[axis]) * shape[axis];
      below[axis] = scaled / shape[axis];
      part[axis] = static_cast<float>(scaled % shape[axis]) / static_cast<float>(shape[axis]);
    }
    const auto corner = [&](bool x, bool y, bool z) {
      return coarse + flat_index(grid, (below.x + x) % grid.x, (below.y + y) % grid.y, (below.z + z) % grid.z);
    };
    const Index cells = voxels(grid);
    const Index size = voxels(shape);
    const Complex* nearest = corner(part.x > 0.5F, part.y > 0.5F, part.z > 0.5F);
    Complex* sets[2] = {maps + site.voxel, maps + channels * size + site.voxel};
    for (Index c = 0; c < channels; ++c) sets[0][c * size] = sets[1][c * size] = {0, 0};
    float values[2] = {};
    for (int n = 0; n < 8; ++n) {
      const Triple<bool> up{(n & 1) != 0, (n & 2) != 0, (n & 4) != 0};
      const float weight = (up.x ? part.x : 1 - part.x) * (up.y ? part.y : 1 - part.y) * (up.z ? part.z : 1 - part.z);
      for (int pair = 0; pair < 2 && weight > 0; ++pair) {
        const Complex* vector = corner(up.x, up.y, up.z) + pair * (channels + 1) * cells;
        const float value = weight * vector[channels * cells].re;
        values[pair] += value;
        for (int set = 0; set < 2; ++set) {
          const Complex share = overlap(nearest + set * (channels + 1) * cells, vector, cells) * value;
          for (Index c = 0; c < channels; ++c) sets[set][c * size] += vector[c * cells] * share;
        }
      }
    }
    normalise(sets[0], 1);
    const Complex shared = overlap(sets[1], sets[0], size);
    for (Index c = 0; c < channels; ++c) sets[1][c * size] -= sets[0][c * size] * shared;
    // A second set that nothing needs would only raise the noise.
    const float needed = fminf(fmaxf((values[1] - 0.7F) / 0.2F, 0.0F), 1.0F);
    normalise(sets[1], needed);
    background[site.voxel] = emptiness_at(values[0]);
    background[size + site.voxel] = 1 - needed;
  }

  /// b^H a
  [[nodiscard]] MRIRECON_HD Complex overlap(const Complex* a, const Complex* b, Index step) const {
    Complex sum{0, 0};
    for (Index c = 0; c < channels; ++c) sum += times_conj(a[c * step], b[c * step]);
    return sum;
  }

  MRIRECON_HD void normalise(Complex* vector, float length) const {
    const float sum = overlap(vector, vector, voxels(shape)).re;
    const float gain = sum > 1e-20F ? length / sqrtf(sum) : 0.0F;
    for (Index c = 0; c < channels; ++c) vector[c * voxels(shape)] = vector[c * voxels(shape)] * gain;
  }
};

/// Over each frame's image: the length of what the coils see of its two sets, with the phase of the principal channel.
struct JoinSets {
  const Complex* x;
  const Complex* maps;
  const Complex* principal;
  Index channels;
  Index size;
  Complex* joined;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex* sets = x + 2 * site.channel * size + site.voxel;
    float sum = 0;
    Complex phase{0, 0};
    for (Index c = 0; c < channels; ++c) {
      const Complex seen =
          maps[c * size + site.voxel] * sets[0] + maps[(channels + c) * size + site.voxel] * sets[size];
      sum += power(seen);
      phase += times_conj(seen, principal[c]);
    }
    joined[site.element] = power(phase) > 1e-30F ? phase * sqrtf(sum / power(phase)) : Complex{sqrtf(sum), 0};
  }
};

}  // namespace mrirecon::espirit
