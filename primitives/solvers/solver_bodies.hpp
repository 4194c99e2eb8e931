#pragma once

#include "primitives/core/complex.hpp"
#include "primitives/core/site.hpp"

namespace mrirecon::fista {

/// out = scale * in + noise, with a sign that is hashed from the voxel.
struct Disturb {
  const Complex* in;
  float scale;
  float noise;
  Complex* out;

  MRIRECON_HD void operator()(const Site& site) const {
    auto hash = static_cast<std::uint32_t>(site.voxel) * 2654435761U;
    hash = (hash ^ hash >> 15U) * 2246822519U;
    out[site.element] = in[site.element] * scale + Complex{(hash >> 31U) != 0 ? noise : -noise, 0};
  }
};

/// From H y to y - step (H y - b), in place.
struct Descend {
  const Complex* y;
  const Complex* b;
  float step;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    values[i] = y[i] - (values[i] - b[i]) * step;
  }
};

/// x becomes `next`, y runs ahead of it, and `next` becomes the step that led there.
struct Advance {
  float momentum;
  Complex* next;
  Complex* x;
  Complex* y;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    const Complex reached = next[i];
    next[i] = reached - y[i];
    y[i] = reached + (reached - x[i]) * momentum;
    x[i] = reached;
  }
};

struct Subtract {
  const Complex* part;
  Complex* values;

  MRIRECON_HD void operator()(const Site& site) const { values[site.element] -= part[site.element]; }
};

/// After one term of a sum has shrunk `in` to `out`: notes what it took, and gives the next term back what that took.
struct HandOver {
  const Complex* out;
  const Complex* next_taken;
  Complex* taken;
  Complex* in;

  MRIRECON_HD void operator()(const Site& site) const {
    const Index i = site.element;
    taken[i] = in[i] - out[i];
    in[i] = out[i] + next_taken[i];
  }
};

}  // namespace mrirecon::fista
