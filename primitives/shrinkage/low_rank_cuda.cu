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

  if (thread < order)
    kept[thread] = 0.5F * shrinkage::kept_share(matrix[thread][thread].re * trace, pass.thresholds[0]);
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

struct ByBlocks {
  static void run(Device& device, const shrinkage::LowRankPass& pass) {
    launch(shrink_blocks, voxels(pass.blocks), block_threads, 0, stream_of(device), pass);
  }
};

[[maybe_unused]] const bool added =
    add_variants<LowRankShrinkage>({{"blocks", construct<LowRankShrinkage, shrinkage::SingularValues<ByBlocks>>}});

}  // namespace
}  // namespace mrirecon::cuda
