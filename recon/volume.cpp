#include "recon/volume.hpp"

#include <algorithm>

namespace mrirecon {

std::vector<Complex> resize_about_centre(std::span<const Complex> values, const Shape& from, const Shape& to,
                                         float gain) {
  const Index count = std::ssize(values) / voxels(from);
  const Shape shared{std::min(from.x, to.x), std::min(from.y, to.y), std::min(from.z, to.z)};
  const auto row = [&](const Shape& shape, Index volume, Index y, Index z) {
    return volume * voxels(shape) + flat_index(shape, shape.x / 2 - shared.x / 2, shape.y / 2 - shared.y / 2 + y,
                                               shape.z / 2 - shared.z / 2 + z);
  };
  std::vector<Complex> resized(count * voxels(to));
#pragma omp parallel for collapse(3) if (resized.size() > (1U << 18))
  for (Index volume = 0; volume < count; ++volume) {
    for (Index z = 0; z < shared.z; ++z) {
      for (Index y = 0; y < shared.y; ++y) {
        const Complex* in = values.data() + row(from, volume, y, z);
        std::transform(in, in + shared.x, resized.data() + row(to, volume, y, z), [=](Complex v) { return v * gain; });
      }
    }
  }
  return resized;
}

}  // namespace mrirecon
