#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::pocs {

/// Over the image: the part of x that has the phase of `reference`, times a gain.
struct Project {
  const Complex* reference;
  float gain;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex along = reference[site.voxel];
    const float size = power(along);
    x[site.voxel] = size > 1e-30F ? along * (gain * times_conj(x[site.voxel], along).re / size) : Complex{0, 0};
  }
};

/// Over k-space: the estimate where `missing` is 1, and the measurement where it is 0, times a gain.
struct KeepMeasured {
  const float* missing;
  const Complex* measured;
  float gain;
  Complex* estimate;

  MRIRECON_HD void operator()(const Site& site) const {
    estimate[site.voxel] = (missing[site.voxel] > 0 ? estimate[site.voxel] : measured[site.voxel]) * gain;
  }
};

/// Over the image: the magnitude of x, with the phase of `reference`.
struct KeepMagnitude {
  const Complex* reference;
  Complex* x;

  MRIRECON_HD void operator()(const Site& site) const {
    const Complex along = reference[site.voxel];
    if (power(along) > 1e-30F) x[site.voxel] = along * sqrtf(power(x[site.voxel]) / power(along));
  }
};

}  // namespace mrirecon::pocs
