// What nvcc has built in, declared so that clang-tidy can read the CUDA sources. Nothing is compiled with this.
#pragma once
#pragma clang system_header

#include <cuda_runtime.h>
// clang-format off
#include <__clang_cuda_builtin_vars.h>
// clang-format on

#pragma clang force_cuda_host_device begin
#include <cmath>
#pragma clang force_cuda_host_device end

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __constant__
#undef __forceinline__
#undef __launch_bounds__
#define __host__
#define __device__
#define __global__ __attribute__((global))
#define __shared__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
