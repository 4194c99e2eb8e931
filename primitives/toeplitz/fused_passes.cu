// A padded transform of P = 2 A B points, of which the upper half is zero. With n = t + B j and f = k + 2 A i,
//
//     X[f] = sum over t < B of  W_B^(t i) W_P^(t k)  sum over j < A of  x[n] W_2A^(j k).
//
// Thread t takes the inner sum, as one A-point transform for even k and one for odd k. After one exchange through
// shared memory, a thread takes the outer sum for one k. No zero is ever stored, and the spectrum is in natural order.

#include "primitives/fft/butterfly.hpp"
#include "primitives/toeplitz/fused_passes.cuh"

namespace mrirecon::toeplitz {
namespace {

using butterfly::dft;
using butterfly::rotate;
using butterfly::unroll;

/// 16 columns make 128 contiguous bytes. Long lines take 8, to stay within the shared memory of every Ampere GPU.
template <int A, int B>
struct Layout {
  static constexpr int columns = A * B <= 320 ? 16 : 8;
  static constexpr int rows = 8;
  /// From one k to the next in shared memory, padded against bank conflicts.
  static constexpr int strided_pitch = columns * B + (columns == 8 ? 8 : 0);
  static constexpr int row_pitch = rows * B + 1;
};

/// The blocks per multiprocessor that hold a thread to 128 registers.
constexpr int resident_blocks(int threads) { return threads >= 512 ? 1 : threads <= 32 ? 16 : 512 / threads; }

extern __shared__ Complex exchange[];

/// The inner sums and their twiddles, from x (which is overwritten) into `slot[k * Pitch]`.
template <int A, int B, int Pitch>
__device__ __forceinline__ void first_stage(Complex* x, const Complex* __restrict__ twiddle, Complex* slot) {
  Complex odd[A];
  unroll<A>([&](auto j) { odd[j.value] = rotate<-decltype(j)::value, 2 * A>(x[j.value]); });
  dft<A, -1>(x);
  slot[0] = x[0];
#pragma unroll
  for (int k = 2; k < 2 * A; k += 2) slot[k * Pitch] = x[k / 2] * twiddle[k * B];
  dft<A, -1>(odd);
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
  unroll<A>([&](auto j) { x[j.value] += rotate<decltype(j)::value, 2 * A>(odd[j.value]); });
}

/// A thread's place in a strided pass. Offsets within one array fit 32 bits.
template <int A, int B>
struct Column {
  __device__ explicit Column(const StridedPass& pass)
      : lane(static_cast<int>(threadIdx.x) % Layout<A, B>::columns),
        t(static_cast<int>(threadIdx.x) / Layout<A, B>::columns),
        column(static_cast<int>(blockIdx.y) * Layout<A, B>::columns + lane),
        rows(column < pass.columns ? pass.size - t : 0),
        first(t * static_cast<int>(pass.signal.row_stride) + column),
        step(B * static_cast<int>(pass.signal.row_stride)) {}

  [[nodiscard]] __device__ bool holds(int j) const { return j * B < rows; }

  __device__ void load(const Complex* __restrict__ array, Complex* values) const {
#pragma unroll
    for (int j = 0; j < A; ++j) values[j] = holds(j) ? array[first + j * step] : Complex{0, 0};
  }

  __device__ void store(const Complex* values, Complex* array) const {
#pragma unroll
    for (int j = 0; j < A; ++j) {
      if (holds(j)) array[first + j * step] = values[j];
    }
  }

  /// Multiplies by a map or phase, if there is one.
  template <bool Conjugate>
  __device__ void weigh(const Complex* factor, Complex* values) const {
    if (factor == nullptr) return;
    Complex weights[A];
    load(factor, weights);
#pragma unroll
    for (int j = 0; j < A; ++j) values[j] = Conjugate ? times_conj(values[j], weights[j]) : values[j] * weights[j];
  }

  int lane;
  int t;
  int column;
  int rows;
  int first;
  int step;
};

__device__ Complex* array_of(const Stack& stack, unsigned pair) {
  return stack.data + pair * stack.pair_stride + blockIdx.z * stack.slab_stride;
}

template <int A, int B>
__global__ void __launch_bounds__(Layout<A, B>::columns* B, resident_blocks(Layout<A, B>::columns* B))
    expand(const StridedPass pass) {
  using L = Layout<A, B>;
  const Column<A, B> me(pass);
  const Index item = pass.first_item + blockIdx.z;
  const int pair = pass.first_pair + static_cast<int>(blockIdx.x);
  Complex x[A];
  me.load(array_of(pass.signal, blockIdx.x), x);
  me.template weigh<false>(pass.weighting.map(item, pair), x);
  me.template weigh<false>(pass.weighting.phase(item, pair), x);
  first_stage<A, B, L::strided_pitch>(x, pass.twiddles + me.t, exchange + threadIdx.x);
  __syncthreads();
  if (me.column >= pass.columns) return;
  Complex* spectrum = array_of(pass.spectrum, blockIdx.x) + me.column;
#pragma unroll 1
  for (int k = me.t; k < 2 * A; k += B) {
    Complex v[B];
#pragma unroll
    for (int t = 0; t < B; ++t) v[t] = exchange[k * L::strided_pitch + t * L::columns + me.lane];
    dft<B, -1>(v);
#pragma unroll
    for (int i = 0; i < B; ++i) spectrum[(k + 2 * A * i) * pass.spectrum.row_stride] = v[i];
  }
}

/// From one pair's spectrum to this thread's values of the signal.
template <int A, int B>
__device__ __forceinline__ void transform_back(const StridedPass& pass, const Column<A, B>& me, unsigned pair,
                                               Complex* x) {
  using L = Layout<A, B>;
  const Complex* __restrict__ spectrum = array_of(pass.spectrum, pair) + min(me.column, pass.columns - 1);
#pragma unroll 1
  for (int k = me.t; k < 2 * A; k += B) {
    Complex v[B];
#pragma unroll
    for (int i = 0; i < B; ++i) v[i] = spectrum[(k + 2 * A * i) * pass.spectrum.row_stride];
    dft<B, 1>(v);
#pragma unroll
    for (int t = 0; t < B; ++t) exchange[k * L::strided_pitch + t * L::columns + me.lane] = v[t];
  }
  __syncthreads();
  last_stage<A, B, L::strided_pitch>(exchange + threadIdx.x, pass.twiddles + me.t, x);
}

template <int A, int B>
__global__ void __launch_bounds__(Layout<A, B>::columns* B, resident_blocks(Layout<A, B>::columns* B))
    contract(const StridedPass pass) {
  const Column<A, B> me(pass);
  Complex x[A];
  transform_back(pass, me, blockIdx.x, x);
  me.store(x, array_of(pass.signal, blockIdx.x));
}

template <int A, int B>
__global__ void __launch_bounds__(Layout<A, B>::columns* B, resident_blocks(Layout<A, B>::columns* B))
    combine(const StridedPass pass) {
  const Column<A, B> me(pass);
  const Index item = pass.first_item + blockIdx.z;
  Complex* out = array_of(pass.signal, blockIdx.x);
  Complex sum[A] = {};
  if (pass.add) me.load(out, sum);
#pragma unroll 1
  for (auto pair = static_cast<int>(blockIdx.x); pair < pass.pairs; pair += static_cast<int>(gridDim.x)) {
    Complex x[A];
    transform_back(pass, me, pair, x);
    me.template weigh<true>(pass.weighting.map(item, pass.first_pair + pair), x);
    me.template weigh<true>(pass.weighting.phase(item, pass.first_pair + pair), x);
#pragma unroll
    for (int j = 0; j < A; ++j) sum[j] += x[j];
    __syncthreads();
  }
  me.store(sum, out);
}

template <int A, int B>
__global__ void __launch_bounds__(Layout<A, B>::rows* B, resident_blocks(Layout<A, B>::rows* B))
    convolve(const RowPass pass) {
  using L = Layout<A, B>;
  const int t = static_cast<int>(threadIdx.x) % B;
  const Index first_row = Index{blockIdx.y} * L::rows;
  Complex* row = array_of(pass.rows, blockIdx.x) + (first_row + threadIdx.x / B) * pass.rows.row_stride + t;
  const int term = (pass.first_pair + static_cast<int>(blockIdx.x)) / pass.channels;
  const float* __restrict__ kernel =
      pass.kernels + term * pass.term_stride + blockIdx.z * pass.slab_stride + first_row * (2 * A * B);

  Complex x[A];
#pragma unroll
  for (int j = 0; j < A; ++j) x[j] = t + j * B < pass.size ? row[j * B] : Complex{0, 0};
  first_stage<A, B, L::row_pitch>(x, pass.twiddles + t, exchange + threadIdx.x);
  __syncthreads();
#pragma unroll 1
  for (auto task = static_cast<int>(threadIdx.x); task < L::rows * 2 * A; task += L::rows * B) {
    const int line = task / (2 * A);
    const int k = task % (2 * A);
    Complex* slots = exchange + k * L::row_pitch + line * B;
    float gain[B];
    Complex v[B];
#pragma unroll
    for (int i = 0; i < B; ++i) gain[i] = kernel[line * (2 * A * B) + k + 2 * A * i];
#pragma unroll
    for (int i = 0; i < B; ++i) v[i] = slots[i];
    dft<B, -1>(v);
#pragma unroll
    for (int i = 0; i < B; ++i) v[i] = v[i] * gain[i];
    dft<B, 1>(v);
#pragma unroll
    for (int i = 0; i < B; ++i) slots[i] = v[i];
  }
  __syncthreads();
  last_stage<A, B, L::row_pitch>(exchange + threadIdx.x, pass.twiddles + t, x);
#pragma unroll
  for (int j = 0; j < A; ++j) {
    if (t + j * B < pass.size) row[j * B] = x[j] * pass.scale;
  }
}

template <int A, int B>
FusedPasses passes() {
  using L = Layout<A, B>;
  static_assert(2 * A * B % L::rows == 0, "the pass along x takes whole tiles of the spectrum along y");
  return {A,
          B,
          L::columns,
          L::rows,
          sizeof(Complex) * 2 * A * L::strided_pitch,
          sizeof(Complex) * 2 * A * L::row_pitch,
          expand<A, B>,
          convolve<A, B>,
          contract<A, B>,
          combine<A, B>};
}

}  // namespace

std::span<const FusedPasses> fused_passes() {
  static const FusedPasses all[] = {passes<4, 4>(),   passes<4, 8>(),   passes<6, 8>(),   passes<8, 8>(),
                                    passes<8, 12>(),  passes<8, 16>(),  passes<10, 16>(), passes<12, 16>(),
                                    passes<14, 16>(), passes<15, 16>(), passes<16, 16>(), passes<16, 20>(),
                                    passes<16, 24>(), passes<16, 28>(), passes<16, 32>()};
  return all;
}

}  // namespace mrirecon::toeplitz
