// What nvcc has built in, declared so that clang-tidy can read the CUDA sources. Nothing is compiled with this.
#pragma once
#pragma clang system_header

#include <cuda_runtime.h>

#include <algorithm>

#undef __launch_bounds__
#define __launch_bounds__(...)

using std::max;
using std::min;

extern const uint3 threadIdx;
extern const uint3 blockIdx;
extern const dim3 blockDim;
extern const dim3 gridDim;

void __syncthreads();
void __syncwarp();
int __any_sync(unsigned mask, int predicate);
unsigned __ballot_sync(unsigned mask, int predicate);
int __ffs(int bits);
int __popc(unsigned bits);
float rsqrtf(float value);

template <class T>
T __ldg(const T* address);
template <class T>
T __ldcg(const T* address);
template <class T>
T __ldcs(const T* address);
template <class T>
void __stcs(T* address, T value);
template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32);
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance);
template <class T>
unsigned __match_any_sync(unsigned mask, T value);
template <class T>
T atomicAdd(T* address, T value);
template <class T>
T atomicCAS(T* address, T expected, T value);
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  return cudaSuccess;
}
