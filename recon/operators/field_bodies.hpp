#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::field {

/// Over the samples: one term's weight at each one's time, from its table, times the phase of the centre frequency.
struct TermWeights {
  const float* times_s;
  const Complex* table;
  Index points;
  double first_s;
  double per_second;
  double centre_hz;
  Complex* weights;

  MRIRECON_HD void operator()(const Site& site) const {
    const double at = (times_s[site.x] - first_s) * per_second;
    const double whole = fmin(fmax(floor(at), 1.0), static_cast<double>(points - 3));
    const auto u = static_cast<float>(at - whole);
    const Complex* near = table + static_cast<Index>(whole) - 1;
    const Complex weight = near[0] * (-u * (u - 1) * (u - 2) / 6) + near[1] * ((u + 1) * (u - 1) * (u - 2) / 2) +
                           near[2] * (-(u + 1) * u * (u - 2) / 2) + near[3] * ((u + 1) * u * (u - 1) / 6);
    weights[site.x] = weight * phasor(-centre_hz * times_s[site.x]);
  }
};

/// Over the image: exp(-2 pi i (f - centre) t).
struct TermPhases {
  const float* off_resonance_hz;
  double centre_hz;
  double time_s;
  Complex* phases;

  MRIRECON_HD void operator()(const Site& site) const {
    phases[site.voxel] = phasor((centre_hz - off_resonance_hz[site.voxel]) * time_s);
  }
};

/// Over each channel: to = factors * from, or with their conjugates, or added to what is there.
template <bool Conjugate, bool Add>
struct Multiply {
  const Complex* factors;
  const Complex* from;
  Complex* to;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex product =
        Conjugate ? times_conj(from[site.element], factors[site.voxel]) : from[site.element] * factors[site.voxel];
    to[site.element] = Add ? to[site.element] + product : product;
  }
};

}  // namespace mrirecon::field
