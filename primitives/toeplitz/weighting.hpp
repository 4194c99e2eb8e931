#pragma once

#include "primitives/toeplitz/toeplitz.hpp"

namespace mrirecon::toeplitz {

/// Finds the map, phase and kernel of a "pair": one term with one channel, numbered term * channels + channel.
struct Weighting {
  Weighting() = default;
  Weighting(const Toeplitz::Spec& spec, const Toeplitz::Factors& given)
      : factors(given),
        volume(voxels(spec.shape)),
        channels(static_cast<int>(spec.channels)),
        terms(static_cast<int>(spec.terms)),
        factor_stride(spec.items_are_planes ? spec.batch * volume : volume),
        item_stride(spec.items_are_planes ? volume : 0),
        kernels_per_item(spec.kernels_per_item) {}

  [[nodiscard]] MRIRECON_HD const Complex* map(Index item, int pair) const {
    if (factors.maps == nullptr) return nullptr;
    return factors.maps + item * item_stride + pair % channels * factor_stride;
  }
  [[nodiscard]] MRIRECON_HD const Complex* phase(Index item, int pair) const {
    if (factors.phases == nullptr) return nullptr;
    return factors.phases + item * item_stride + pair / channels * factor_stride;
  }
  [[nodiscard]] MRIRECON_HD Index kernel(Index item, int pair) const {
    return (kernels_per_item ? item * terms : 0) + pair / channels;
  }
  /// S_c D_l at one voxel.
  [[nodiscard]] MRIRECON_HD Complex at(Index item, int pair, Index voxel) const {
    const Complex value = factors.maps == nullptr ? Complex{1, 0} : map(item, pair)[voxel];
    return factors.phases == nullptr ? value : value * phase(item, pair)[voxel];
  }

  Toeplitz::Factors factors;
  Index volume = 0;
  int channels = 1;
  int terms = 1;
  /// From one channel or term to the next, and from one item to the next.
  Index factor_stride = 0;
  Index item_stride = 0;
  bool kernels_per_item = false;
};

}  // namespace mrirecon::toeplitz
