#include "primitives/core/cuda.cuh"
#include "primitives/shrinkage/singular_values.hpp"

namespace mrirecon::cuda {
namespace {

constexpr int order = LowRankShrinkage::most_frames;
constexpr int pairs = order / 2;
constexpr int block_threads = pairs * pairs;

/// In a round of a tournament, one of the players of a table. Over `order - 1` rounds each meets every other.
__device__ int player(int round, int table, bool is_second) {
  if (table == 0 && is_second) return order - 1;
  return (round + (is_second ? order - 1 - table : table)) % (order - 1);
}

/// A block of threads takes a block of voxels. Each round of Jacobi's method turns eight disjoint pairs at once, and a
/// thread has the 2 x 2 entries where two pairs cross.
__global__ void __launch_bounds__(block_threads) shrink_blocks(shrinkage::LowRankPass pass) {
  __shared__ Complex rows[block_threads][order + 1];
  __shared__ Complex matrix[order][order + 1];
  __shared__ Complex vectors[order][order + 1];
  __shared__ float kept[order];
  const Shape which = position_in(pass.blocks, blockIdx.x);
  const Index size = voxels(pass.shape);
  const auto thread = static_cast<int>(threadIdx.x);
  const int a = thread / pairs;
  const int b = thread % pairs;
  const auto locate = [&](Index voxel) {
    return voxel < voxels(pass.block) ? pass.locate(which, position_in(pass.block, voxel)) : -1;
  };
  const auto own_entries = [&](const auto& body) {
#pragma unroll
    for (int i = 0; i < 4; ++i) body(i, a + i / 2 * pairs, b + i % 2 * pairs);
  };

  Complex sums[4] = {};
  for (Index first = 0; first < voxels(pass.block); first += block_threads) {
    const Index at = locate(first + thread);
    for (int frame = 0; frame < order; ++frame)
      rows[thread][frame] = at < 0 || frame >= pass.frames ? Complex{0, 0} : pass.in[frame * size + at];
    __syncthreads();
    for (const auto& row : rows) own_entries([&](int i, int p, int q) { sums[i] += times_conj(row[q], row[p]); });
    __syncthreads();
  }
  if (a == b) kept[a] = sums[0].re + sums[3].re;
  __syncthreads();
  float trace = 1e-37F;
  for (int p = 0; p < pairs; ++p) trace += kept[p];
  own_entries([&](int i, int p, int q) {
    matrix[p][q] = {sums[i].re / trace, sums[i].im / trace};
    vectors[p][q] = {p == q ? 1.0F : 0.0F, 0};
  });
  __syncthreads();

  // This order of rotations converges a little more slowly than that by rows.
  for (int step = 0; step < (shrinkage::jacobi_sweeps + 1) * (order - 1); ++step) {
    const int round = step % (order - 1);
    const int row[] = {player(round, a, false), player(round, a, true)};
    const int column[] = {player(round, b, false), player(round, b, true)};
    const auto rotation_of = [&](const int* pair) {
      return shrinkage::Rotation<float>(matrix[pair[0]][pair[0]].re, matrix[pair[1]][pair[1]].re,
                                        matrix[pair[0]][pair[1]]);
    };
    const shrinkage::Rotation<float> left = rotation_of(row);
    const shrinkage::Rotation<float> right = rotation_of(column);
    __syncthreads();
    Complex entries[2][2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      right.turn(vectors[2 * a + i][column[0]], vectors[2 * a + i][column[1]]);
      entries[i][0] = matrix[row[i]][column[0]];
      entries[i][1] = matrix[row[i]][column[1]];
      right.turn(entries[i][0], entries[i][1]);
    }
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      Complex upper = conj(entries[0][j]);
      Complex lower = conj(entries[1][j]);
      left.turn(upper, lower);
      matrix[row[0]][column[j]] = a != b ? conj(upper) : Complex{j == 0 ? left.low : 0, 0};
      matrix[row[1]][column[j]] = a != b ? conj(lower) : Complex{j == 1 ? left.high : 0, 0};
    }
    __syncthreads();
  }

  if (thread < order) kept[thread] = 0.5F * pass.kept(matrix[thread][thread].re * trace);
  __syncthreads();
  own_entries([&](int /*i*/, int p, int q) {
    Complex sum{0, 0};
    for (int k = 0; k < order; ++k) sum += times_conj(vectors[p][k] * kept[k], vectors[q][k]);
    matrix[p][q] = sum;
  });
  __syncthreads();
  for (Index voxel = thread; voxel < voxels(pass.block); voxel += block_threads) {
    const Index at = locate(voxel);
    if (at < 0) continue;
    for (int p = 0; p < pass.frames; ++p) rows[thread][p] = pass.in[p * size + at];
    for (int q = 0; q < pass.frames; ++q) {
      Complex sum{0, 0};
      for (int p = 0; p < pass.frames; ++p) sum += rows[thread][p] * matrix[p][q];
      pass.out[q * size + at] += sum;
    }
  }
}

/// Up to this many frames, a block's matrix fits the registers of a thread.
constexpr int most_in_registers = 8;
/// The threads that share a block of voxels. Four neighbours along x fill a sector of memory.
constexpr int team = 4;
constexpr int team_block_threads = 64;

/// A Hermitian matrix by its upper triangle. Every index must be known when compiling.
template <int Frames>
struct Triangle {
  [[nodiscard]] __device__ __forceinline__ Complex get(int p, int q) const {
    return p <= q ? entries[p][q] : conj(entries[q][p]);
  }
  __device__ __forceinline__ void set(int p, int q, Complex value) {
    p <= q ? entries[p][q] = value : entries[q][p] = conj(value);
  }
  template <class Body>
  __device__ __forceinline__ void for_each_entry(const Body& body) {
#pragma unroll
    for (int p = 0; p < Frames; ++p) {
#pragma unroll
      for (int q = p; q < Frames; ++q) body(p, q, entries[p][q]);
    }
  }

  Complex entries[Frames][Frames] = {};
};

/// Calls `body(place, row)` for this thread's share of the voxels of a block that lie in the image.
template <int Frames, class Body>
__device__ __forceinline__ void for_each_row(const shrinkage::LowRankPass& pass, const Shape& which, const Body& body) {
  int first[3];
  int end[3];
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const Index corner = pass.origin[axis] + which[axis] * pass.block[axis];
    first[axis] = static_cast<int>(max(corner, Index{0}));
    end[axis] = static_cast<int>(min(corner + pass.block[axis], pass.shape[axis]));
  }
  const Index size = voxels(pass.shape);
  for (int z = first[2]; z < end[2]; ++z) {
    for (int x = first[0] + static_cast<int>(threadIdx.x) % team; x < end[0]; x += team) {
#pragma unroll 2
      for (int y = first[1]; y < end[1]; ++y) {
        const Index at = flat_index(pass.shape, x, y, z);
        Complex row[Frames];
#pragma unroll
        for (int p = 0; p < Frames; ++p) row[p] = pass.in[p * size + at];
        body(at, row);
      }
    }
  }
}

/// A team of threads takes a block of voxels. Each turns the whole matrix, and its own rows of the eigenvectors.
template <int Frames>
__global__ void __launch_bounds__(team_block_threads) shrink_in_registers(shrinkage::LowRankPass pass) {
  constexpr int own_rows = (Frames + team - 1) / team;
  const int member = static_cast<int>(threadIdx.x) % team;
  // A team past the last block finds no voxels, and stays for the shuffles.
  const Index number = (Index{blockIdx.x} * team_block_threads + threadIdx.x) / team;
  const Shape which = number < voxels(pass.blocks) ? position_in(pass.blocks, number) : pass.blocks;

  Triangle<Frames> matrix;
  for_each_row<Frames>(pass, which, [&](Index /*at*/, const Complex* row) {
    matrix.for_each_entry([&](int p, int q, Complex& entry) { entry += times_conj(row[q], row[p]); });
  });
  float trace = 1e-37F;
  matrix.for_each_entry([&](int p, int q, Complex& entry) {
#pragma unroll
    for (int distance = 1; distance < team; distance *= 2)
      entry += Complex{__shfl_xor_sync(~0U, entry.re, distance), p == q ? 0 : __shfl_xor_sync(~0U, entry.im, distance)};
    if (p == q) trace += entry.re;
  });
  const float scale = 1 / trace;
  matrix.for_each_entry([&](int p, int q, Complex& entry) {
    entry = {entry.re * scale, p == q ? 0 : entry.im * scale};
  });

  Complex vectors[own_rows][Frames];
#pragma unroll
  for (int i = 0; i < own_rows * Frames; ++i)
    vectors[i / Frames][i % Frames] = {i / Frames * team + member == i % Frames ? 1.0F : 0.0F, 0};
#pragma unroll 1
  for (int sweep = 0; sweep < shrinkage::jacobi_sweeps; ++sweep) {
    matrix.for_each_entry([&](int p, int q, Complex& entry) {
      if (p == q) return;
      const shrinkage::Rotation<float> rotation(matrix.get(p, p).re, matrix.get(q, q).re, entry);
#pragma unroll
      for (int i = 0; i < own_rows; ++i) rotation.turn(vectors[i][p], vectors[i][q]);
#pragma unroll
      for (int i = 0; i < Frames; ++i) {
        if (i == p || i == q) continue;
        Complex left = matrix.get(i, p);
        Complex right = matrix.get(i, q);
        rotation.turn(left, right);
        matrix.set(i, p, left);
        matrix.set(i, q, right);
      }
      matrix.set(p, p, {rotation.low, 0});
      matrix.set(q, q, {rotation.high, 0});
      entry = {0, 0};
    });
  }

  Triangle<Frames> shrinking;
#pragma unroll
  for (int k = 0; k < Frames; ++k) {
    const float kept = 0.5F * pass.kept(matrix.get(k, k).re * trace);
    Complex vector[Frames];
#pragma unroll
    for (int p = 0; p < Frames; ++p) {
      const Complex own = vectors[p / team][k];
      vector[p] = {__shfl_sync(~0U, own.re, p % team, team), __shfl_sync(~0U, own.im, p % team, team)};
    }
    shrinking.for_each_entry([&](int p, int q, Complex& entry) { entry += times_conj(vector[p] * kept, vector[q]); });
  }
  const Index size = voxels(pass.shape);
  for_each_row<Frames>(pass, which, [&](Index at, const Complex* row) {
    Complex sums[Frames];
#pragma unroll
    for (int q = 0; q < Frames; ++q) sums[q] = pass.out[q * size + at];
#pragma unroll
    for (int q = 0; q < Frames; ++q) {
#pragma unroll
      for (int p = 0; p < Frames; ++p) sums[q] += row[p] * shrinking.get(p, q);
      pass.out[q * size + at] = sums[q];
    }
  });
}

struct ByTeams {
  static void run(Device& device, const shrinkage::LowRankPass& pass) {
    constexpr void (*kernels[most_in_registers])(shrinkage::LowRankPass) = {
        shrink_in_registers<1>, shrink_in_registers<2>, shrink_in_registers<3>, shrink_in_registers<4>,
        shrink_in_registers<5>, shrink_in_registers<6>, shrink_in_registers<7>, shrink_in_registers<8>};
    launch(kernels[pass.frames - 1], ceil_div(team * voxels(pass.blocks), team_block_threads), team_block_threads, 0,
           stream_of(device), pass);
  }
};

bool has_few_frames(const LowRankShrinkage::Spec& spec) { return spec.frames <= most_in_registers; }

struct ByBlocks {
  static void run(Device& device, const shrinkage::LowRankPass& pass) {
    launch(shrink_blocks, voxels(pass.blocks), block_threads, 0, stream_of(device), pass);
  }
};

[[maybe_unused]] const bool added = add_variants<LowRankShrinkage>(
    {{"teams", construct<LowRankShrinkage, shrinkage::SingularValues<ByTeams>>, has_few_frames},
     {"blocks", construct<LowRankShrinkage, shrinkage::SingularValues<ByBlocks>>}});

}  // namespace
}  // namespace mrirecon::cuda
