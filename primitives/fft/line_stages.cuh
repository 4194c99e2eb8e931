// A padded transform of P = 2 A B points, of which the upper half is zero. With n = t + B j and f = k + 2 A i,
//
//     X[f] = sum over t < B of  W_B^(t i) W_P^(t k)  sum over j < A of  x[n] W_2A^(j k).
//
// Thread t takes the inner sum, as one A-point transform for even k and one for odd k. After one exchange through
// shared memory, a thread takes the outer sum for one k. No zero is ever stored, and the spectrum is in natural order.

#pragma once

#include <vector>

#include "primitives/core/cuda.cuh"
#include "primitives/fft/butterfly.hpp"

namespace mrirecon::line_stages {

using butterfly::dft;
using butterfly::unroll;

/// The blocks per multiprocessor that hold a thread to 128 registers.
constexpr int resident_blocks(int threads) { return threads >= 512 ? 1 : threads <= 32 ? 16 : 512 / threads; }

/// W_P^((t - origin) k), laid out [k][t]. With an origin that is a multiple of B, point n counts as n - origin.
inline std::vector<Complex> twiddle_table(int a, int b, int origin = 0) {
  std::vector<Complex> table;
  for (int k = 0; k < 2 * a; ++k) {
    for (int t = 0; t < b; ++t) table.push_back(phasor(k * (origin - t) / (2.0 * a * b)));
  }
  return table;
}

extern __shared__ Complex exchange[];

/// The inner sums and their twiddles, from x (which is overwritten) into `slot[k * Pitch]`.
template <int A, int B, int Pitch>
__device__ __forceinline__ void first_stage(Complex* x, const Complex* __restrict__ twiddle, Complex* slot) {
  Complex odd[A];
  unroll<A>([&](auto j) { odd[j.value] = x[j.value]; });
  dft<A, -1>(x);
  slot[0] = x[0];
#pragma unroll
  for (int k = 2; k < 2 * A; k += 2) slot[k * Pitch] = x[k / 2] * twiddle[k * B];
  butterfly::half_shifted_dft<A, -1>(odd);
#pragma unroll
  for (int k = 1; k < 2 * A; k += 2) slot[k * Pitch] = odd[k / 2] * twiddle[k * B];
}

/// The adjoint of `first_stage`.
template <int A, int B, int Pitch>
__device__ __forceinline__ void last_stage(const Complex* slot, const Complex* __restrict__ twiddle, Complex* x) {
  x[0] = slot[0];
#pragma unroll
  for (int k = 2; k < 2 * A; k += 2) x[k / 2] = times_conj(slot[k * Pitch], twiddle[k * B]);
  dft<A, 1>(x);
  Complex odd[A];
#pragma unroll
  for (int k = 1; k < 2 * A; k += 2) odd[k / 2] = times_conj(slot[k * Pitch], twiddle[k * B]);
  dft<A, 1>(odd);
  unroll<A>([&](auto j) { butterfly::cross<decltype(j)::value, 2 * A>(x[j.value], odd[j.value]); });
}

/// A block that takes neighbouring lines along a strided axis. Thread `t * Lines + line` holds points t + B j. Sixteen
/// make 128 contiguous bytes, and long lines take 8, to stay within the shared memory of every Ampere GPU.
template <int A, int B, int Lines = (A * B <= 320 ? 16 : 8)>
struct Columns {
  static constexpr int lines = Lines;
  static constexpr int threads = Lines * B;
  /// From one k to the next in shared memory, padded against bank conflicts.
  static constexpr int pitch = threads + (Lines == 8 ? 8 : 0);
  static constexpr std::size_t shared_bytes = sizeof(Complex) * 2 * A * pitch;

  static __device__ int line() { return static_cast<int>(threadIdx.x) % Lines; }
  static __device__ int t() { return static_cast<int>(threadIdx.x) / Lines; }

  /// Overwrites x, and hands `store(f, value)` this thread's share of its line's spectrum.
  template <class Store>
  static __device__ __forceinline__ void forward(Complex* x, const Complex* twiddles, const Store& store) {
    first_stage<A, B, pitch>(x, twiddles + t(), exchange + threadIdx.x);
    __syncthreads();
#pragma unroll 1
    for (int k = t(); k < 2 * A; k += B) {
      Complex v[B];
#pragma unroll
      for (int i = 0; i < B; ++i) v[i] = exchange[k * pitch + i * Lines + line()];
      dft<B, -1>(v);
#pragma unroll
      for (int i = 0; i < B; ++i) store(k + 2 * A * i, v[i]);
    }
  }

  /// The adjoint, from `load(f)`.
  template <class Load>
  static __device__ __forceinline__ void back(const Load& load, const Complex* twiddles, Complex* x) {
#pragma unroll 1
    for (int k = t(); k < 2 * A; k += B) {
      Complex v[B];
#pragma unroll
      for (int i = 0; i < B; ++i) v[i] = load(k + 2 * A * i);
      dft<B, 1>(v);
#pragma unroll
      for (int i = 0; i < B; ++i) exchange[k * pitch + i * Lines + line()] = v[i];
    }
    __syncthreads();
    last_stage<A, B, pitch>(exchange + threadIdx.x, twiddles + t(), x);
  }
};

/// A block that takes lines along the contiguous axis. Thread `line * B + t` holds points t + B j.
template <int A, int B, int Lines = 8>
struct Rows {
  static constexpr int lines = Lines;
  static constexpr int threads = Lines * B;
  static constexpr int pitch = threads + 1;
  static constexpr std::size_t shared_bytes = sizeof(Complex) * 2 * A * pitch;
  /// Where a warp holds whole lines, it need not wait for the others.
  static constexpr int team = cuda::warp_lanes % B == 0 ? cuda::warp_lanes : threads;

  static __device__ int line() { return static_cast<int>(threadIdx.x) / B; }
  static __device__ int t() { return static_cast<int>(threadIdx.x) % B; }

  static __device__ __forceinline__ void first(Complex* x, const Complex* twiddles) {
    first_stage<A, B, pitch>(x, twiddles + t(), exchange + threadIdx.x);
    synchronise();
  }

  /// Calls `work(line, k, slots)` for this thread's share of the outer sums, each over B slots.
  template <class Work>
  static __device__ __forceinline__ void for_each_outer_sum(const Work& work) {
    const auto thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
    for (int task = thread % team; task < team / B * 2 * A; task += team) {
      const int own_line = thread / team * (team / B) + task / (2 * A);
      const int k = task % (2 * A);
      work(own_line, k, exchange + k * pitch + own_line * B);
    }
  }

  static __device__ __forceinline__ void last(const Complex* twiddles, Complex* x) {
    synchronise();
    last_stage<A, B, pitch>(exchange + threadIdx.x, twiddles + t(), x);
  }

  /// Transforms, multiplies by a real kernel [line][f], and transforms back.
  static __device__ __forceinline__ void convolve(Complex* x, const Complex* twiddles,
                                                  const float* __restrict__ kernel) {
    first(x, twiddles);
    for_each_outer_sum([&](int own_line, int k, Complex* slots) {
      float gain[B];
      Complex v[B];
#pragma unroll
      for (int i = 0; i < B; ++i) gain[i] = __ldg(kernel + own_line * (2 * A * B) + k + 2 * A * i);
#pragma unroll
      for (int i = 0; i < B; ++i) v[i] = slots[i];
      dft<B, -1>(v);
#pragma unroll
      for (int i = 0; i < B; ++i) v[i] = v[i] * gain[i];
      dft<B, 1>(v);
#pragma unroll
      for (int i = 0; i < B; ++i) slots[i] = v[i];
    });
    last(twiddles, x);
  }

 private:
  static __device__ void synchronise() { team == threads ? __syncthreads() : __syncwarp(); }
};

template <class Kernel>
void allow_shared(Kernel* kernel, std::size_t bytes) {
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)));
}

}  // namespace mrirecon::line_stages
