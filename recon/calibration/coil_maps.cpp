#include "recon/calibration/coil_maps.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"

namespace mrirecon {

CoilMaps supplied_maps(Device& device, const SliceMaps& maps) {
  Buffer<Complex> values(device, maps.values);
  for_each(device, values.size(), 1, vector::Scale{values.data(), maps.gain});
  return {CoilMaps::Origin::supplied, 1, std::move(values)};
}

CoilMaps unit_map(Device& device, const Shape& shape) {
  Buffer<Complex> ones(device, voxels(shape));
  for_each(device, ones.size(), 1, vector::Fill{{1, 0}, ones.data()});
  return {CoilMaps::Origin::single_channel, 1, std::move(ones)};
}

}  // namespace mrirecon
