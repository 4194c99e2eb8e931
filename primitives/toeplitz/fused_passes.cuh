#pragma once

#include <span>

#include "primitives/toeplitz/weighting.hpp"

namespace mrirecon::toeplitz {

/// A stack of [row][column] arrays with contiguous columns, one for each pair in each slab.
struct Stack {
  Complex* data;
  Index row_stride;
  Index pair_stride;
  Index slab_stride;
};

/// The arguments of a pass along a strided axis. Blocks are (pair or group of pairs, tile of columns, slab).
struct StridedPass {
  /// `size` rows, and their spectrum of twice the half-length.
  Stack signal;
  Stack spectrum;
  int size;
  int columns;
  const Complex* twiddles;
  /// Only in the outermost pass, where a slab is an item of the batch.
  Weighting weighting;
  Index first_item;
  int first_pair;
  int pairs;
  /// Whether the combination adds to what `signal` holds.
  bool add;
};

/// The arguments of the pass along x, in place. Blocks are (pair, tile of rows, slab).
struct RowPass {
  Stack rows;
  int size;
  const Complex* twiddles;
  const float* kernels;
  /// In floats: from one term to the next, and from one slab to the next.
  Index term_stride;
  Index slab_stride;
  int first_pair;
  int channels;
  float scale;
};

/// The pass along x for items that are mixed. Blocks are (two pairs, row, slab), with a line of threads for each pair
/// of each item. The matrix is larger than the data, and so is read once for both pairs.
struct MixedPass {
  static constexpr int most_items = 8;
  static constexpr int pairs_each = 2;

  RowPass each;
  int pairs;
  KernelMatrix matrix;
  /// From the rows of one item to the next, and from one kernel of the matrix to the next.
  Index item_stride;
  Index kernel_stride;
};

/// The kernels for axes of up to `radix * threads` voxels. A line is held by `threads` threads, `radix` values each.
struct FusedPasses {
  int radix;
  int threads;
  /// The lines in a block of a strided pass, and of the pass along x.
  int columns;
  int rows;
  std::size_t strided_shared_bytes;
  std::size_t row_shared_bytes;
  /// Multiplies by map and phase, if given, and transforms.
  void (*expand)(StridedPass);
  /// Transforms, multiplies by the kernel and transforms back.
  void (*convolve)(RowPass);
  /// Transforms back.
  void (*contract)(StridedPass);
  /// Transforms back, multiplies by the conjugates of map and phase, and sums over a group of pairs.
  void (*combine)(StridedPass);

  /// As `convolve`, with a matrix of kernels.
  void (*mix)(MixedPass);

  [[nodiscard]] std::size_t mixed_shared_bytes(Index items) const {
    return sizeof(Complex) * items * 2 * radix * (MixedPass::pairs_each * threads + 1);
  }
  [[nodiscard]] int half_length() const { return radix * threads; }
};

/// By increasing half-length.
std::span<const FusedPasses> fused_passes();

}  // namespace mrirecon::toeplitz
