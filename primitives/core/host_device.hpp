#pragma once

/// Marks a function that is compiled for the CPU and, in a CUDA source, for the GPU as well.
#ifdef __CUDACC__
#define MRIRECON_HD __host__ __device__ __forceinline__
#else
#define MRIRECON_HD inline
#endif
