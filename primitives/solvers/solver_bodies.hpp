#pragma once

#include <cstdint>

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"
#include "primitives/solvers/recurrence.hpp"

namespace mrirecon::solvers {

/// Over each problem: y += shift x.
struct AddShifted {
  const float* shifts;
  const Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const { y[site.element] += x[site.element] * shifts[site.channel]; }
};

/// Over the problems: makes residuals relative to the right-hand side, unless that is zero.
struct TakeFirstResidual {
  const CgState* of_b;
  CgState* states;

  MRIRECON_HD void operator()(const Site& site) const {
    if (of_b[site.x].residual != 0) states[site.x].first_residual = of_b[site.x].residual;
  }
};

/// Over each row: out = scale * in + noise, with a sign that is hashed from the element's place in its row.
struct ScaleAndAddNoise {
  const Complex* in;
  const float* scales;
  float noise;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    auto hash = static_cast<std::uint32_t>(site.voxel) * 2654435761U;
    hash = (hash ^ hash >> 15U) * 2246822519U;
    out[site.element] = in[site.element] * scales[site.channel] + Complex{(hash >> 31U) != 0 ? noise : -noise, 0};
  }
};

/// Over each row: from H y to y - step (H y - b), in place.
struct GradientStep {
  const Complex* y;
  const Complex* b;
  const float* steps;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    values[i] = y[i] - (values[i] - b[i]) * steps[site.channel];
  }
};

/// Over each row: x becomes `next`, y runs ahead of it, and `next` becomes the step that led there. A row whose
/// momentum is negative has stopped, and keeps its x.
struct MomentumStep {
  const float* momenta;
  Complex* next;
  Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    const float momentum = momenta[site.channel];
    if (momentum < 0) return;
    const Complex reached = next[i];
    next[i] = reached - y[i];
    y[i] = reached + (reached - x[i]) * momentum;
    x[i] = reached;
  }
};

/// A step of Dykstra's algorithm. After one term of a sum has shrunk `in` to `out`, this stores what that term removed,
/// and adds back what the next term removed in the last round.
struct DykstraStep {
  const Complex* out;
  const Complex* next_removed;
  Complex* removed;
  Complex* in;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    removed[i] = in[i] - out[i];
    in[i] = out[i] + next_removed[i];
  }
};

}  // namespace mrirecon::solvers
