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

/// Over the samples, and copies of them: real weights times one curve of a table.
struct WeighByCurve {
  Table table;
  Index curve;
  const Complex* weights;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    out[site.element] = table.at(curve, site.x) * weights[site.element].re;
  }
};

/// Its adjoint, which is added to `sums`.
struct AddAlongCurve {
  Table table;
  Index curve;
  const Complex* in;
  float* sums;

  MRIRECON_HD void operator()(const Site& site) const {
    sums[site.element] += times_conj(in[site.element], table.at(curve, site.x)).re;
  }
};

/// The factor that brings a density down to what is wanted. Raising one would amplify the noise of a weak contrast.
MRIRECON_HD float lowering(float wanted, float density) {
  return density > wanted && wanted > 0 ? wanted / density : 1;
}

/// Over the samples, and copies of them: towards a density of `uniform` times the power of each one's contrast.
struct LowerWeights {
  const std::uint16_t* contrasts;
  const float* powers;
  const float* density;
  float uniform;
  Complex* weights;

  MRIRECON_HD void operator()(const Site& site) const {
    weights[site.element].re *= lowering(uniform * powers[contrasts[site.x]], density[site.element]);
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
