#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::espirit {

/// Over (element, point, block): sums a Fourier series along the middle axis of [block][term][element].
struct SumSeries {
  const Complex* coefficients;
  /// [point][term]
  const Complex* waves;
  Index terms;
  Index elements;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (Index term = 0; term < terms; ++term) {
      sum += coefficients[(site.z * terms + term) * elements + site.x] * waves[site.y * terms + term];
    }
    values[site.voxel] = sum;
  }
};

/// Over some voxels and each pair: turns each eigenvector so that its principal channel is real, which makes the maps
/// smooth, and stores it as [channel][voxel], with the eigenvalue as one more channel.
struct AlignPhase {
  const Complex* vectors;
  const float* values;
  const Complex* principal;
  Index pairs;
  Index channels;
  Index volume;
  Complex* maps;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex* vector = vectors + (site.x * pairs + site.channel) * channels;
    Complex* to = maps + site.channel * (channels + 1) * volume + site.x;
    Complex overlap{0, 0};
    for (Index c = 0; c < channels; ++c) overlap += times_conj(vector[c], principal[c]);
    const Complex turn = power(overlap) > 1e-20F ? overlap * (1 / sqrtf(power(overlap))) : Complex{1, 0};
    for (Index c = 0; c < channels; ++c) to[c * volume] = times_conj(vector[c], turn);
    to[channels * volume] = {values[site.x * pairs + site.channel], 0};
  }
};

/// Four neighbours on the coarse grid and their weights.
struct CubicTaps {
  int index[4];
  float weight[4];
};

/// Over the result: interpolates one axis.
template <int Axis>
struct Refine {
  const Complex* coarse;
  Shape shape;
  const CubicTaps* taps;
  Complex* fine;

  MRIRECON_HD void operator()(const Site& site) const {
    Shape at{site.x, site.y, site.z};
    const CubicTaps& near = taps[at[Axis]];
    Complex sum{0, 0};
    for (int i = 0; i < 4; ++i) {
      at[Axis] = near.index[i];
      sum += coarse[site.channel * voxels(shape) + flat_index(shape, at.x, at.y, at.z)] * near.weight[i];
    }
    fine[site.element] = sum;
  }
};

/// 0 for an eigenvalue at which a voxel surely holds signal, and 1 for one at which it surely holds none.
MRIRECON_HD float emptiness_at(float eigenvalue) {
  constexpr float full = 0.9F;
  constexpr float empty = 0.55F;
  const float ramp = fminf(fmaxf((full - eigenvalue) / (full - empty), 0.0F), 1.0F);
  return ramp * ramp;
}

/// Over the image: from eigenvalues to background.
struct Background {
  const Complex* eigenvalues;
  float* background;

  MRIRECON_HD void operator()(const Site& site) const { background[site.x] = emptiness_at(eigenvalues[site.x].re); }
};

}  // namespace mrirecon::espirit
