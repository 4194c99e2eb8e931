#include "recon/calibration/coil_maps.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {

CoilMaps supplied_maps(Device& device, const SliceMaps& maps, Index size, const ChannelShare* share) {
  const Index channels = std::ssize(maps.values) / size;
  const ChannelShare::Range own = share != nullptr ? share->of(channels) : ChannelShare::Range{0, channels};
  Buffer<Complex> values(device, maps.values.subspan(own.first * size, own.count * size));
  for_each(device, values.size(), 1, vector::Scale{values.data(), maps.gain});
  return {CoilMaps::Origin::supplied, 1, std::move(values),
          maps.background.empty() ? Buffer<float>() : to_device(device, maps.background)};
}

CoilMaps unit_map(Device& device, const Shape& shape) {
  Buffer<Complex> ones(device, voxels(shape));
  for_each(device, ones.size(), 1, vector::Fill{{1, 0}, ones.data()});
  return {CoilMaps::Origin::single_channel, 1, std::move(ones)};
}

}  // namespace mrirecon
