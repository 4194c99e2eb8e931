#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include "primitives/core/cache.hpp"
#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/site.hpp"

/// What the CUDA twins share.
namespace mrirecon::cuda {

constexpr int warp_lanes = 32;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error("CUDA: {}", cudaGetErrorString(status));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

Owned<cudaStream_t> make_stream();
Owned<cudaEvent_t> make_event();

/// The device's queue. Also makes its GPU current on this thread.
cudaStream_t stream_of(Device& device);
int multiprocessors(Device& device);

/// What the twins reuse from one plan to the next. It lasts as long as the device.
Cache& cache_of(Device& device);

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 blocks, int threads, std::size_t shared_bytes, cudaStream_t stream,
            const Arguments&... arguments) {
  const cudaLaunchConfig_t config{blocks, dim3(threads), shared_bytes, stream, nullptr, 0};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// The sum over a warp, in every lane.
template <class T>
__device__ T warp_sum(T value) {
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

__device__ inline void add_atomically(Complex* to, Complex value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float2*>(to), float2{value.re, value.im});
#else
  atomicAdd(&to->re, value.re);
  atomicAdd(&to->im, value.im);
#endif
}

Catalog& module_catalog();

/// Offers a primitive's CUDA variants, best first. Called once, to initialise a constant in the twin's file.
template <class Primitive>
bool add_variants(const Variants<Primitive>& variants) {
  return module_catalog().emplace(offered_twin<Primitive>(), variants).second;
}

template <class Body>
__global__ void run_body(Shape shape, Index channels, Body body) {
  const unsigned voxel = blockIdx.x * blockDim.x + threadIdx.x;
  if (voxel >= voxels(shape)) return;
  const auto width = static_cast<unsigned>(shape.x);
  const auto height = static_cast<unsigned>(shape.y);
  const unsigned row = voxel / width;
  for (Index channel = blockIdx.y; channel < channels; channel += gridDim.y) {
    body(Site{voxel % width, row % height, row / height, channel, voxel, channel * voxels(shape) + voxel});
  }
}

template <class Body>
void launch_body(Device& device, const Shape& shape, Index channels, const Body& body) {
  constexpr int threads = 256;
  if (voxels(shape) * channels == 0) return;
  if (voxels(shape) > (Index{1} << 32) - threads) throw Error("a volume has too many voxels for the GPU");
  const dim3 blocks(ceil_div(voxels(shape), threads), channels < 65535 ? channels : 65535);
  launch(run_body<Body>, blocks, threads, 0, stream_of(device), shape, channels, body);
}

/// Compiles element-wise bodies for the GPU, so that `for_each` finds them.
template <class... Bodies>
bool add_bodies() {
  return (module_catalog().emplace(offered_twin<Bodies>(), Launcher<Bodies>{launch_body<Bodies>}).second && ...);
}

}  // namespace mrirecon::cuda
