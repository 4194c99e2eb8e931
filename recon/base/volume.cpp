#include "recon/base/volume.hpp"

#include <algorithm>

namespace mrirecon {

bool all_finite(std::span<const Complex> values) {
  const Index size = std::ssize(values);
  int faults = 0;
#pragma omp parallel for simd reduction(| : faults) if (parallel : size > (1 << 18))
  for (Index i = 0; i < size; ++i) faults |= std::isfinite(values[i].re + values[i].im) ? 0 : 1;
  return faults == 0;
}

bool fill_gaps(std::span<float> values, const Shape& shape) {
  if (!values.empty() && std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return true;
  std::vector<Index> layer;
  std::vector<bool> reached(values.size());
  for (Index voxel = 0; voxel < std::ssize(values); ++voxel) {
    reached[voxel] = std::isfinite(values[voxel]);
    if (reached[voxel]) layer.push_back(voxel);
  }
  if (layer.empty()) std::ranges::fill(values, 0.0F);
  const bool any = !layer.empty();
  while (!layer.empty()) {
    std::vector<Index> next;
    for (const Index voxel : layer) {
      for_each_neighbour(shape, voxel, [&](Index other) {
        if (!reached[other]) next.push_back(other);
        reached[other] = true;
      });
    }
    std::vector<float> means;
    for (const Index voxel : next) {
      double sum = 0;
      int count = 0;
      for_each_neighbour(shape, voxel, [&](Index other) {
        if (!std::isfinite(values[other])) return;
        sum += values[other];
        ++count;
      });
      means.push_back(static_cast<float>(sum / count));
    }
    for (std::size_t i = 0; i < next.size(); ++i) values[next[i]] = means[i];
    layer = std::move(next);
  }
  return any;
}

std::vector<Complex> resize_about_centre(std::span<const Complex> values, const Shape& from, const Shape& to) {
  const Index count = std::ssize(values) / voxels(from);
  const Shape shared{std::min(from.x, to.x), std::min(from.y, to.y), std::min(from.z, to.z)};
  const auto row = [&](const Shape& shape, Index volume, Index y, Index z) {
    return volume * voxels(shape) + flat_index(shape, shape.x / 2 - shared.x / 2, shape.y / 2 - shared.y / 2 + y,
                                               shape.z / 2 - shared.z / 2 + z);
  };
  std::vector<Complex> resized = large_vector<Complex>(count * voxels(to));
#pragma omp parallel for collapse(3) if (resized.size() > (1U << 18))
  for (Index volume = 0; volume < count; ++volume) {
    for (Index z = 0; z < shared.z; ++z) {
      for (Index y = 0; y < shared.y; ++y) {
        const Complex* in = values.data() + row(from, volume, y, z);
        std::copy_n(in, shared.x, resized.data() + row(to, volume, y, z));
      }
    }
  }
  return resized;
}

}  // namespace mrirecon
