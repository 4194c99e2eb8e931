#include "primitives/vector/channels.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/channels_bodies.hpp"

namespace mrirecon {
namespace {

/// A CPU thread takes a block of elements through one channel after another. The channels of a single element, mostly a
/// power of two apart, would evict each other from its cache.
constexpr Index block = 1024;

}  // namespace

void add_channels(Device& device, const Complex* weights, const Complex* values, Index size, Index channels,
                  Complex* sum) {
  if (!device.is_cpu()) return for_each(device, size, 1, vector::AddChannels{weights, values, size, channels, sum});
#pragma omp parallel for if (size > 4 * block)
  for (Index first = 0; first < size; first += block) {
    const Index end = std::min(first + block, size);
    for (Index start = 0; start < channels * size; start += size) {
      for (Index i = first; i < end; ++i) sum[i] += times_conj(values[start + i], weights[start + i]);
    }
  }
}

void normalise_channels(Device& device, Complex* values, Index size, Index channels) {
  if (!device.is_cpu()) return for_each(device, size, 1, vector::Normalise{values, size, channels});
#pragma omp parallel for if (size > 4 * block)
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    float gains[block] = {};
    for (Index start = first; start < channels * size; start += size) {
      for (Index i = 0; i < count; ++i) gains[i] += power(values[start + i]);
    }
    for (float& gain : gains) gain = vector::inverse_root(gain);
    for (Index start = first; start < channels * size; start += size) {
      for (Index i = 0; i < count; ++i) values[start + i] = values[start + i] * gains[i];
    }
  }
}

}  // namespace mrirecon
