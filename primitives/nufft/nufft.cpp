#include <algorithm>

#include "primitives/nufft/variants.hpp"

namespace mrirecon {

Index Nufft::channels_at_once(const Shape& shape, Index channels) {
  constexpr Index grid_elements = Index{1} << 27;
  return std::clamp<Index>(grid_elements / voxels(oversampled_grid(shape)), 1, channels);
}

std::unique_ptr<Nufft> plan_nufft(Device& device, const Nufft::Spec& spec) {
  return select<Nufft>(device, spec, {banded_nufft_on_cpu()}, {nufft_by_fft()});
}

Footprint nufft_footprint(Device& device, const Nufft::Spec& spec) {
  return outline_of<Nufft>(device, spec, {banded_nufft_on_cpu()}, {nufft_by_fft()});
}

}  // namespace mrirecon
