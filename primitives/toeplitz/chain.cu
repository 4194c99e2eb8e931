// With a launch for each pass, the blocks of a launch load, compute and store in step, and the doubled planes of enough
// blocks to fill the GPU do not fit its L2 cache. Here resident blocks take tasks of all three passes from one queue,
// and a task waits for those that it needs, which are always earlier in the queue. A plane is finished soon after it
// was begun, so a short ring holds all that are in hand.
//
// On an H100 the L2 cache and the arithmetic bound this about equally. A ring in half precision is a seventh faster,
// but errs by 2e-4, and a plane in the shared memory of a cluster takes twice as long, since so few warps then fit.

#include <algorithm>

#include "primitives/fft/line_stages.cuh"
#include "primitives/toeplitz/chain.cuh"

namespace mrirecon::toeplitz {

struct Chain::Kernel {
  int half_length;
  int threads;
  std::size_t shared_bytes;
  void (*run)(ChainPass);
  /// For planes that fill the half-length. Having no bounds to check saves 3% on an H100.
  void (*run_filled)(ChainPass);
};

namespace {

using line_stages::Columns;
using line_stages::Rows;

/// Of a task. On an H100, 8 took 7% longer and 32 a quarter.
constexpr int lines = 16;

__device__ unsigned tasks_done(const unsigned* counter) {
  unsigned done = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(done) : "l"(counter) : "memory");
  return done;
}

__device__ void wait_for(const unsigned* counter, unsigned tasks) {
  while (tasks_done(counter) < tasks) {
  }
}

__device__ void count_done(const unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(counter) : "memory");
}

/// Other multiprocessors write the ring, so it is read past the L1 cache.
__device__ Complex load_shared_with_others(const Complex* from) {
  const float2 value = __ldcg(reinterpret_cast<const float2*>(from));
  return {value.x, value.y};
}

/// The planes pass through once, and should leave the L2 cache to the ring.
__device__ Complex load_once(const Complex* from) {
  const float2 value = __ldcs(reinterpret_cast<const float2*>(from));
  return {value.x, value.y};
}

__device__ void store_once(Complex* to, Complex value) { __stcs(reinterpret_cast<float2*>(to), {value.re, value.im}); }

enum class Step { expand, convolve, contract, none };

struct Task {
  Step step;
  int unit;
  int tile;
  int slot;
  int plane;
  int pair;
};

/// Waits until the task with this number can start. A unit of -1 ends the queue.
__device__ Task await_task(const ChainPass& pass, unsigned number, unsigned column_tiles, unsigned row_tiles) {
  const unsigned each = 2 * column_tiles + row_tiles;
  const auto round = static_cast<int>(number / each);
  const unsigned place = number % each;
  if (round >= pass.units + 2 * pass.lag) return {Step::none, -1};
  const Step step = place < column_tiles               ? Step::expand
                    : place < column_tiles + row_tiles ? Step::convolve
                                                       : Step::contract;
  const unsigned before = step == Step::expand ? 0 : step == Step::convolve ? column_tiles : column_tiles + row_tiles;
  const int unit = round - static_cast<int>(step) * pass.lag;
  if (unit < 0 || unit >= pass.units) return {Step::none, 0};
  const Task task{
      step, unit, static_cast<int>(place - before), unit % pass.slots, unit / pass.pairs, unit % pass.pairs};
  if (step != Step::expand) wait_for(pass.counters + unit, before);
  if (step == Step::expand && unit >= pass.slots) wait_for(pass.counters + unit - pass.slots, each);
  return task;
}

template <int A, int B, bool Filled>
__device__ __forceinline__ void along_y(const ChainPass& pass, const Task& task, const Complex* twiddles,
                                        Complex* doubled) {
  using C = Columns<A, B, lines>;
  const int column = task.tile * lines + C::line();
  const int width = Filled ? A * B : pass.width;
  const int rows = Filled ? A * B : column < width ? pass.height - C::t() : 0;
  Complex* signal = pass.planes.data + task.pair * pass.planes.pair_stride + task.plane * pass.planes.slab_stride +
                    (C::t() * width + column);
  const int step = B * width;
  doubled += column;
  Complex x[A];
  if (task.step == Step::expand) {
#pragma unroll
    for (int j = 0; j < A; ++j) x[j] = j * B < rows ? load_once(signal + j * step) : Complex{0, 0};
    C::forward(x, twiddles, [&](int f, Complex value) { doubled[f * (A * B)] = value; });
  } else {
    C::back([&](int f) { return load_shared_with_others(doubled + f * (A * B)); }, twiddles, x);
#pragma unroll
    for (int j = 0; j < A; ++j) {
      if (j * B < rows) store_once(signal + j * step, x[j] * pass.scale);
    }
  }
}

template <int A, int B, bool Filled>
__device__ __forceinline__ void along_x(const ChainPass& pass, const Task& task, const Complex* twiddles,
                                        Complex* doubled) {
  using R = Rows<A, B, lines>;
  constexpr int padded = 2 * A * B;
  Complex* row = doubled + (task.tile * lines + R::line()) * (A * B) + R::t();
  const int size = Filled ? A * B : pass.width - R::t();
  Complex x[A];
#pragma unroll
  for (int j = 0; j < A; ++j) x[j] = j * B < size ? load_shared_with_others(row + j * B) : Complex{0, 0};
  R::convolve(x, twiddles,
              pass.kernels + (pass.first_pair + task.pair) / pass.channels * pass.term_stride +
                  (Index{task.plane} * padded + task.tile * lines) * padded);
#pragma unroll
  for (int j = 0; j < A; ++j) row[j * B] = x[j];
}

template <int A, int B, bool Filled>
__global__ void __launch_bounds__(lines* B, line_stages::resident_blocks(lines* B)) run_chain(const ChainPass pass) {
  constexpr int half_length = A * B;
  __shared__ Complex twiddles[2 * half_length];
  __shared__ Task next;
  for (auto i = threadIdx.x; i < 2 * half_length; i += lines * B) twiddles[i] = pass.twiddles[i];
  unsigned* queue = pass.counters + pass.units;
  // A block takes each number a task ahead, so that it never waits for one.
  unsigned number = threadIdx.x == 0 ? atomicAdd(queue, 1U) : 0;
  for (;;) {
    if (threadIdx.x == 0) {
      next = await_task(pass, number, (pass.width + lines - 1) / lines, 2 * half_length / lines);
      number = atomicAdd(queue, 1U);
    }
    __syncthreads();
    const Task task = next;
    if (task.unit < 0) return;
    Complex* doubled = pass.ring + Index{task.slot} * (2 * half_length * half_length);
    if (task.step == Step::convolve) {
      along_x<A, B, Filled>(pass, task, twiddles, doubled);
    } else if (task.step != Step::none) {
      along_y<A, B, Filled>(pass, task, twiddles, doubled);
    }
    __syncthreads();
    // From another warp than the one that may now wait for this very task.
    if (threadIdx.x == cuda::warp_lanes && task.step != Step::none) count_done(pass.counters + task.unit);
  }
}

template <int A, int B>
Chain::Kernel kernel() {
  static_assert(A * B % lines == 0 && lines * B > cuda::warp_lanes);
  return {A * B, lines * B, std::max(Columns<A, B, lines>::shared_bytes, Rows<A, B, lines>::shared_bytes),
          run_chain<A, B, false>, run_chain<A, B, true>};
}

const Chain::Kernel* kernel_for(int half_length) {
  static const Chain::Kernel all[] = {kernel<8, 8>(),   kernel<8, 16>(),  kernel<10, 16>(), kernel<12, 16>(),
                                      kernel<14, 16>(), kernel<15, 16>(), kernel<16, 16>(), kernel<16, 20>()};
  const auto* found = std::ranges::find(all, half_length, &Chain::Kernel::half_length);
  return found == std::end(all) ? nullptr : found;
}

}  // namespace

bool Chain::supports(int half_length) { return kernel_for(half_length) != nullptr; }

Chain::Sizes::Sizes(Device& device, int half_length, Index most_units) {
  const Kernel& kernel = *kernel_for(half_length);
  cuda::stream_of(device);
  for (auto* run : {kernel.run, kernel.run_filled}) line_stages::allow_shared(run, kernel.shared_bytes);
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.run, kernel.threads, kernel.shared_bytes));
  blocks *= cuda::multiprocessors(device);
  // Nearly twice the units that the blocks hold at once. With less they wait for each other, and with more the ring
  // outgrows the cache: on an H100, half as much again cost 12%.
  lag = static_cast<int>(ceil_div(Index{7} * blocks, Index{4} * (4 * half_length / lines)));
  slots = static_cast<int>(std::min(Index{3} * lag, most_units));
  ring = Index{2} * half_length * half_length * slots;
}

Chain::Chain(Device& device, int half_length, Index most_units)
    : device_(device),
      kernel_(*kernel_for(half_length)),
      sizes_(device, half_length, most_units),
      ring_(device, sizes_.ring),
      counters_(device, most_units + 1) {}

Footprint Chain::footprint(Device& device, int half_length, Index most_units) {
  return held<Complex>(Sizes(device, half_length, most_units).ring) + held<unsigned>(most_units + 1);
}

void Chain::launch(ChainPass pass) {
  pass.lag = std::min(sizes_.lag, pass.units);
  pass.slots = sizes_.slots;
  pass.ring = ring_.data();
  pass.counters = counters_.data();
  counters_.zero();
  const bool filled = std::min(pass.width, pass.height) == kernel_.half_length;
  cuda::launch(filled ? kernel_.run_filled : kernel_.run, sizes_.blocks, kernel_.threads, kernel_.shared_bytes,
               cuda::stream_of(device_), pass);
}

}  // namespace mrirecon::toeplitz
