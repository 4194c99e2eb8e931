#include <algorithm>

#include "primitives/core/cuda.cuh"
#include "primitives/histogram/histogram.hpp"

namespace mrirecon::cuda {
namespace {

constexpr int threads = 256;
constexpr int slot_bits = 10;

/// The sum over the lanes in `peers`, in the lowest of them, by pointer jumping.
template <class Sum>
__device__ Sum sum_over_peers(unsigned peers, Sum value) {
  const unsigned lane = threadIdx.x % warp_lanes;
  int next = __ffs(static_cast<int>(peers & (~1U << lane))) - 1;
  while (__any_sync(~0U, next >= 0) != 0) {
    const Sum further = __shfl_sync(~0U, value, max(next, 0));
    const int after = __shfl_sync(~0U, next, max(next, 0));
    if (next >= 0) {
      value += further;
      next = after;
    }
  }
  return value;
}

/// Atomics on one address run one after another, so crowded bins are summed twice over before they reach the
/// histogram: among the lanes of a warp, then in a table in shared memory, whose slots go to the first bins to ask.
template <class Sum>
__global__ void __launch_bounds__(threads) fill(Histogram::Spec spec, const Triple<float>* __restrict__ points,
                                                const float* __restrict__ weights, Index size, Sum* sums) {
  __shared__ std::int32_t owners[1 << slot_bits];
  __shared__ Sum cached[1 << slot_bits];
  for (unsigned slot = threadIdx.x; slot < 1U << slot_bits; slot += threads) {
    owners[slot] = -1;
    cached[slot] = 0;
  }
  __syncthreads();
  for (Index first = Index{blockIdx.x} * threads; first < size; first += Index{gridDim.x} * threads) {
    const Index i = first + threadIdx.x;
    const std::int32_t bin = i < size ? spec.bin_of(Triple<float>(points[i])) : -1;
    const unsigned peers = __match_any_sync(~0U, bin);
    Sum sum;
    if constexpr (std::is_integral_v<Sum>) {
      sum = __popc(peers);
    } else {
      sum = sum_over_peers(peers, bin < 0 ? Sum{0} : Sum{weights[i]});
    }
    if (bin < 0 || __ffs(static_cast<int>(peers)) - 1 != static_cast<int>(threadIdx.x % warp_lanes)) continue;
    const unsigned slot = static_cast<unsigned>(bin) * 2654435761U >> (32 - slot_bits);
    const std::int32_t owner = atomicCAS(owners + slot, -1, bin);
    if (owner == -1 || owner == bin) {
      atomicAdd(cached + slot, sum);
    } else {
      atomicAdd(sums + bin, sum);
    }
  }
  __syncthreads();
  for (unsigned slot = threadIdx.x; slot < 1U << slot_bits; slot += threads) {
    if (owners[slot] >= 0) atomicAdd(sums + owners[slot], cached[slot]);
  }
}

class CachedOnCuda final : public Histogram {
 public:
  CachedOnCuda(Device& device, const Spec& spec) : device_(device), spec_(spec) {}

  void count(const Triple<float>* points, Index size, std::uint32_t* counts) override {
    run(points, nullptr, size, counts);
  }
  void weigh(const Triple<float>* points, const float* weights, Index size, double* sums) override {
    run(points, weights, size, sums);
  }

 private:
  template <class Sum>
  void run(const Triple<float>* points, const float* weights, Index size, Sum* sums) {
    device_.zero(sums, voxels(spec_.bins) * sizeof(Sum));
    const Index blocks = std::clamp<Index>(ceil_div(size, 8 * threads), 1, 8 * multiprocessors(device_));
    launch(fill<Sum>, blocks, threads, 0, stream_of(device_), spec_, points, weights, size, sums);
  }

  Device& device_;
  Spec spec_;
};

[[maybe_unused]] const bool added = add_variants<Histogram>({{"cached", construct<Histogram, CachedOnCuda>}});

}  // namespace
}  // namespace mrirecon::cuda
