#pragma once

#include <cstdint>

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::subspace {

struct Table {
  /// [coefficient][frame]
  const Complex* values;
  Index frames;
  Index coefficients;
  /// The frame of each sample.
  const std::uint16_t* contrasts;

  [[nodiscard]] MRIRECON_HD Complex at(Index coefficient, Index sample) const {
    return values[coefficient * frames + contrasts[sample]];
  }
};

/// Over the samples of each channel: the sum of those of the coefficients, which lie `stride` apart.
struct Expand {
  Table table;
  Index stride;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (Index k = 0; k < table.coefficients; ++k) sum += in[k * stride + site.element] * table.at(k, site.x);
    out[site.element] = sum;
  }
};

/// Its adjoint.
struct Project {
  Table table;
  Index stride;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    for (Index k = 0; k < table.coefficients; ++k)
      out[k * stride + site.element] = times_conj(in[site.element], table.at(k, site.x));
  }
};

/// Over the samples: one part of conj(B[row]) B[column], times further factors or null.
struct PairFactors {
  Table table;
  Index row;
  Index column;
  bool is_imaginary;
  const float* further;
  float* factors;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex product = times_conj(table.at(column, site.x), table.at(row, site.x));
    factors[site.x] = (is_imaginary ? product.im : product.re) * (further != nullptr ? further[site.x] : 1);
  }
};

/// Over the voxels of each frame: the sum of the coefficients' images times `weights`, which are [frame][coefficient].
struct Frames {
  const Complex* weights;
  Index coefficients;
  Index size;
  const Complex* in;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    Complex sum{0, 0};
    for (Index k = 0; k < coefficients; ++k) sum += in[k * size + site.x] * weights[site.channel * coefficients + k];
    out[site.element] = sum;
  }
};

}  // namespace mrirecon::subspace
