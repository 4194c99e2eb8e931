#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

/// These run over (x, line) of each channel.
namespace mrirecon::slices {

/// to = factors * from, or with their conjugates, or added to what is there. The factors are by line, or by sample.
template <bool Conjugate, bool Add, bool BySample>
struct Turn {
  const Complex* factors;
  const Complex* from;
  Complex* to;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex factor = factors[BySample ? site.voxel : site.y];
    const Complex product = Conjugate ? times_conj(from[site.element], factor) : from[site.element] * factor;
    to[site.element] = Add ? to[site.element] + product : product;
  }
};

}  // namespace mrirecon::slices
