#pragma once

#include "primitives/core/complex.hpp"

namespace mrirecon {

/// Whether the items of a batch stay apart, or a matrix of kernels mixes them at each frequency.
enum class Mixing { none, symmetric, hermitian };

/// Where the real kernels of such a matrix lie: the real parts of its lower triangle row by row, and then the imaginary
/// parts below the diagonal.
struct KernelMatrix {
  static constexpr int most_items = 16;

  int items;
  Mixing mixing;

  [[nodiscard]] MRIRECON_HD static int real(int row, int column) { return row * (row + 1) / 2 + column; }
  [[nodiscard]] MRIRECON_HD int imaginary(int row, int column) const { return real(items, 0) + real(row - 1, column); }
  [[nodiscard]] MRIRECON_HD int kernels() const { return mixing == Mixing::hermitian ? items * items : real(items, 0); }

  /// out += the matrix times in, where `gain(number)` is a kernel's value. `Most` bounds the items.
  template <int Most, class Value, class Gain>
  MRIRECON_HD void multiply(const Gain& gain, const Value* in, Value* out) const {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int row = 0; row < Most; ++row) {
      if (row >= items) break;

#ifdef __CUDA_ARCH__
#pragma unroll
#endif
      for (int column = 0; column <= row; ++column) {
        const auto re = gain(real(row, column));
        out[row] += Value{in[column].re * re, in[column].im * re};
        if (column == row) continue;
        out[column] += Value{in[row].re * re, in[row].im * re};
        if (mixing != Mixing::hermitian) continue;
        const auto im = gain(imaginary(row, column));
        out[row] += Value{-in[column].im * im, in[column].re * im};
        out[column] += Value{in[row].im * im, -in[row].re * im};
      }
    }
  }
};

}  // namespace mrirecon
