#include "primitives/fft/line_stages.cuh"
#include "primitives/toeplitz/fused_passes.cuh"

namespace mrirecon::toeplitz {
namespace {

using line_stages::Columns;
using line_stages::resident_blocks;
using line_stages::Rows;

/// A thread's place in a strided pass. Offsets within one array fit 32 bits.
template <int A, int B>
struct Column {
  __device__ explicit Column(const StridedPass& pass)
      : t(Columns<A, B>::t()),
        column(static_cast<int>(blockIdx.y) * Columns<A, B>::lines + Columns<A, B>::line()),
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
__global__ void __launch_bounds__(Columns<A, B>::threads, resident_blocks(Columns<A, B>::threads))
    expand(const StridedPass pass) {
  const Column<A, B> me(pass);
  const Index item = pass.first_item + blockIdx.z;
  const int pair = pass.first_pair + static_cast<int>(blockIdx.x);
  Complex x[A];
  me.load(array_of(pass.signal, blockIdx.x), x);
  me.template weigh<false>(pass.weighting.map(item, pair), x);
  me.template weigh<false>(pass.weighting.phase(item, pair), x);
  Complex* spectrum = array_of(pass.spectrum, blockIdx.x) + me.column;
  Columns<A, B>::forward(x, pass.twiddles, [&](int f, Complex value) {
    if (me.column < pass.columns) spectrum[f * pass.spectrum.row_stride] = value;
  });
}

/// From one pair's spectrum to this thread's values of the signal.
template <int A, int B>
__device__ __forceinline__ void transform_back(const StridedPass& pass, const Column<A, B>& me, unsigned pair,
                                               Complex* x) {
  const Complex* __restrict__ spectrum = array_of(pass.spectrum, pair) + min(me.column, pass.columns - 1);
  Columns<A, B>::back([&](int f) { return spectrum[f * pass.spectrum.row_stride]; }, pass.twiddles, x);
}

template <int A, int B>
__global__ void __launch_bounds__(Columns<A, B>::threads, resident_blocks(Columns<A, B>::threads))
    contract(const StridedPass pass) {
  const Column<A, B> me(pass);
  Complex x[A];
  transform_back(pass, me, blockIdx.x, x);
  me.store(x, array_of(pass.signal, blockIdx.x));
}

template <int A, int B>
__global__ void __launch_bounds__(Columns<A, B>::threads, resident_blocks(Columns<A, B>::threads))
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
__global__ void __launch_bounds__(Rows<A, B>::threads, resident_blocks(Rows<A, B>::threads))
    convolve(const RowPass pass) {
  using R = Rows<A, B>;
  const int t = R::t();
  const Index first_row = Index{blockIdx.y} * R::lines;
  Complex* row = array_of(pass.rows, blockIdx.x) + (first_row + R::line()) * pass.rows.row_stride + t;
  const int term = (pass.first_pair + static_cast<int>(blockIdx.x)) / pass.channels;
  const float* __restrict__ kernel =
      pass.kernels + term * pass.term_stride + blockIdx.z * pass.slab_stride + first_row * (2 * A * B);

  Complex x[A];
#pragma unroll
  for (int j = 0; j < A; ++j) x[j] = t + j * B < pass.size ? row[j * B] : Complex{0, 0};
  R::convolve(x, pass.twiddles, kernel);
#pragma unroll
  for (int j = 0; j < A; ++j) {
    if (t + j * B < pass.size) row[j * B] = x[j] * pass.scale;
  }
}

/// Takes this thread's share of the outer sums of an item's lines, in place.
template <int A, int B, int Sign>
__device__ __forceinline__ void outer_sums(Complex* slab) {
  constexpr int threads = MixedPass::pairs_each * B;
#pragma unroll 1
  for (int task = static_cast<int>(threadIdx.x) % threads; task < MixedPass::pairs_each * 2 * A; task += threads) {
    Complex* slots = slab + task % (2 * A) * (threads + 1) + task / (2 * A) * B;
    Complex v[B];
#pragma unroll
    for (int i = 0; i < B; ++i) v[i] = slots[i];
    butterfly::dft<B, Sign>(v);
#pragma unroll
    for (int i = 0; i < B; ++i) slots[i] = v[i];
  }
}

/// Where the spectra of one row lie in shared memory, for each item and each pair of a block.
template <int A, int B>
struct MixedSlots {
  static constexpr int threads = MixedPass::pairs_each * B;
  static constexpr int pitch = threads + 1;
  static constexpr int slab_size = 2 * A * pitch;
  static constexpr int most_threads = MixedPass::most_items * threads;
  /// Blocks wait at barriers and for the matrix, so more should be resident. A third holds a thread to 80 registers.
  static constexpr int resident = B == 16 ? 3 : resident_blocks(most_threads);

  static __device__ Complex* at(int line, unsigned frequency) {
    return line_stages::exchange + frequency % (2 * A) * pitch + frequency / (2 * A) + line * B;
  }

  /// Waits for the other threads of an item.
  static __device__ void synchronise() { cuda::warp_lanes % threads == 0 ? __syncwarp() : __syncthreads(); }
};

/// For a symmetric matrix that both lines share. With the items known, all its entries are on their way at once.
template <int A, int B, int Items>
__device__ __forceinline__ void mix_alike(const float* __restrict__ kernels, Index kernel_stride) {
  using Slots = MixedSlots<A, B>;
#pragma unroll 1
  for (unsigned frequency = threadIdx.x; frequency < 2 * A * B; frequency += Items * Slots::threads) {
    float gains[Items * (Items + 1) / 2];
    const float* kernel = kernels + frequency;
#pragma unroll
    for (int number = 0; number < Items * (Items + 1) / 2; ++number, kernel += kernel_stride)
      gains[number] = __ldg(kernel);
#pragma unroll
    for (int line = 0; line < MixedPass::pairs_each; ++line) {
      Complex* slot = Slots::at(line, frequency);
      Complex in[Items];
#pragma unroll
      for (int item = 0; item < Items; ++item) in[item] = slot[item * Slots::slab_size];
#pragma unroll
      for (int row = 0; row < Items; ++row) {
        Complex sum = in[0] * gains[KernelMatrix::real(row, 0)];
#pragma unroll
        for (int column = 1; column < Items; ++column)
          sum += in[column] * gains[row > column ? KernelMatrix::real(row, column) : KernelMatrix::real(column, row)];
        slot[row * Slots::slab_size] = sum;
      }
    }
  }
}

/// For any matrix, and one line.
template <int A, int B>
__device__ __forceinline__ void mix_line(const MixedPass& pass, const float* __restrict__ kernels, int line) {
  using Slots = MixedSlots<A, B>;
#pragma unroll 1
  for (unsigned frequency = threadIdx.x; frequency < 2 * A * B; frequency += blockDim.x) {
    Complex* slot = Slots::at(line, frequency);
    Complex in[MixedPass::most_items];
#pragma unroll
    for (int item = 0; item < MixedPass::most_items; ++item)
      in[item] = item < pass.matrix.items ? slot[item * Slots::slab_size] : Complex{0, 0};
    const auto gain = [&](int number) { return __ldg(kernels + number * pass.kernel_stride + frequency); };
#pragma unroll 1
    for (int row = 0; row < pass.matrix.items; ++row) {
      Complex entries[MixedPass::most_items];
#pragma unroll
      for (int column = 0; column < MixedPass::most_items; ++column) {
        const int high = max(row, column);
        const int low = min(row, column);
        const bool is_complex = high < pass.matrix.items && low < high && pass.matrix.mixing == Mixing::hermitian;
        entries[column] = {high < pass.matrix.items ? gain(KernelMatrix::real(high, low)) : 0,
                           is_complex ? gain(pass.matrix.imaginary(high, low)) : 0};
      }
      Complex sum{0, 0};
#pragma unroll
      for (int column = 0; column < MixedPass::most_items; ++column)
        sum += in[column] * (column < row ? entries[column] : conj(entries[column]));
      slot[row * Slots::slab_size] = sum;
    }
  }
}

/// Each item's lines are transformed into shared memory, where all threads mix them.
template <int A, int B>
__global__ void __launch_bounds__(MixedSlots<A, B>::most_threads, MixedSlots<A, B>::resident)
    mix(const MixedPass pass) {
  using Slots = MixedSlots<A, B>;
  const RowPass& each = pass.each;
  const int own_item = static_cast<int>(threadIdx.x) / Slots::threads;
  const int thread = static_cast<int>(threadIdx.x) % Slots::threads;
  const int t = thread % B;
  const int first_pair = static_cast<int>(blockIdx.x) * MixedPass::pairs_each;
  const int last_pair = min(first_pair + MixedPass::pairs_each, pass.pairs) - 1;
  const int own_pair = first_pair + thread / B;
  const int size = own_pair <= last_pair ? each.size - t : 0;
  Complex* row = array_of(each.rows, own_pair) + own_item * pass.item_stride + blockIdx.y * each.rows.row_stride + t;
  Complex* slab = line_stages::exchange + own_item * Slots::slab_size;
  const auto kernels_of = [&](int pair) {
    return each.kernels + (each.first_pair + pair) / each.channels * each.term_stride + blockIdx.z * each.slab_stride +
           blockIdx.y * (2 * A * B);
  };

  Complex x[A];
#pragma unroll
  for (int j = 0; j < A; ++j) x[j] = j * B < size ? row[j * B] : Complex{0, 0};
  const float* kernels = kernels_of(first_pair);
  // The matrix comes from memory while the lines are transformed.
  constexpr unsigned cache_lines = (2 * A * B + 31) / 32;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < cache_lines * pass.matrix.kernels(); i += blockDim.x)
    asm volatile("prefetch.global.L2 [%0];"
                 :
                 : "l"(kernels + i / cache_lines * pass.kernel_stride + i % cache_lines * 32));
  line_stages::first_stage<A, B, Slots::pitch>(x, each.twiddles + t, slab + thread);
  Slots::synchronise();
  outer_sums<A, B, -1>(slab);
  __syncthreads();

  if (pass.matrix.mixing == Mixing::symmetric && kernels == kernels_of(last_pair)) {
    butterfly::unroll<MixedPass::most_items>([&](auto less) {
      constexpr int items = decltype(less)::value + 1;
      if (pass.matrix.items == items) mix_alike<A, B, items>(kernels, pass.kernel_stride);
    });
  } else {
#pragma unroll 1
    for (int pair = first_pair; pair <= last_pair; ++pair) mix_line<A, B>(pass, kernels_of(pair), pair - first_pair);
  }

  __syncthreads();
  outer_sums<A, B, 1>(slab);
  Slots::synchronise();
  line_stages::last_stage<A, B, Slots::pitch>(slab + thread, each.twiddles + t, x);
#pragma unroll
  for (int j = 0; j < A; ++j) {
    if (j * B < size) row[j * B] = x[j] * each.scale;
  }
}

template <int A, int B>
FusedPasses passes() {
  static_assert(2 * A * B % Rows<A, B>::lines == 0, "the pass along x takes whole tiles of the spectrum along y");
  return {A,
          B,
          Columns<A, B>::lines,
          Rows<A, B>::lines,
          Columns<A, B>::shared_bytes,
          Rows<A, B>::shared_bytes,
          expand<A, B>,
          convolve<A, B>,
          contract<A, B>,
          combine<A, B>,
          mix<A, B>};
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
