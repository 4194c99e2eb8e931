#include <omp.h>

#include <algorithm>
#include <array>
#include <limits>

#include "primitives/core/simd.hpp"
#include "primitives/histogram/histogram.hpp"

namespace mrirecon {
namespace {

/// Each thread sums into a small cache of bins, and adds to the histogram only what it evicts. A crowded bin stays
/// cached, so threads do not fight over it; a rare one is prefetched on entry, and so is at hand when it leaves.
class CachedOnCpu final : public Histogram {
 public:
  CachedOnCpu(Device& device, const Spec& spec) : device_(device), spec_(spec) {}

  void count(const Triple<float>* points, Index size, std::uint32_t* counts) override {
    fill(points, size, counts, [](Index /*point*/) { return 1U; });
  }
  void weigh(const Triple<float>* points, const float* weights, Index size, double* sums) override {
    fill(points, size, sums, [weights](Index point) { return weights[point]; });
  }

 private:
  static constexpr int slot_bits = 10;
  static constexpr Index block = 1024;

  template <class Sum, class Weight>
  void fill(const Triple<float>* points, Index size, Sum* sums, const Weight& weight) {
    device_.zero(sums, voxels(spec_.bins) * sizeof(Sum));
#pragma omp parallel if (size > 16 * block)
    {
      struct Slot {
        std::int32_t bin = -1;
        Sum sum = 0;
      };
      std::array<Slot, 1 << slot_bits> cache{};
      const auto evict = [sums, alone = omp_get_num_threads() == 1](const Slot& slot) {
        if (slot.bin < 0) return;
        if (alone) {
          sums[slot.bin] += slot.sum;
          return;
        }
#pragma omp atomic
        sums[slot.bin] += slot.sum;
      };
      std::array<std::int32_t, block> bins{};
#pragma omp for nowait
      for (Index first = 0; first < size; first += block) {
        const Index count = std::min(block, size - first);
        simd::dispatch([spec = spec_, from = points + first, to = bins.data(), count]<int Lanes>() {
          for (Index i = 0; i < count; ++i) to[i] = spec.bin_of(from[i]);
        });
        for (Index i = 0; i < count; ++i) {
          if (bins[i] < 0) continue;
          Slot& slot = cache[static_cast<std::uint32_t>(bins[i]) * 2654435761U >> (32 - slot_bits)];
          if (slot.bin != bins[i]) {
            evict(slot);
            slot = {bins[i], 0};
            __builtin_prefetch(sums + bins[i], 1);
          }
          slot.sum += weight(first + i);
        }
      }
      std::ranges::for_each(cache, evict);
    }
  }

  Device& device_;
  Spec spec_;
};

}  // namespace

std::unique_ptr<Histogram> plan_histogram(Device& device, const Histogram::Spec& spec) {
  if (voxels(spec.bins) > std::numeric_limits<std::int32_t>::max())
    throw Error("a histogram must have under 2^31 bins");
  return select<Histogram>(device, spec, {{"cached", construct<Histogram, CachedOnCpu>}});
}

}  // namespace mrirecon
