#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/core/footprint.hpp"
#include "primitives/fft/line_transform.hpp"
#include "primitives/toeplitz/kernel_matrix.hpp"

namespace mrirecon::toeplitz {

/// Rows of a plane within a larger array. `map` and `phase` are laid out like the data, or null for ones.
struct Rows {
  Index count;
  Index stride;
  const Complex* map = nullptr;
  const Complex* phase = nullptr;
};

/// One thread's plane, small enough to stay in cache. It is cut along x into columns one vector wide, each a
/// contiguous line that a LineTransform works on.
class Sheet {
 public:
  /// `height` is the most entries that a column will hold, `row_entries` the same for the transform along x.
  Sheet(Device& device, Index width, Index height, Index row_entries);
  static Footprint footprint(Index width, Index height, Index row_entries);

  /// Before the first use, and best by the thread that will use it.
  void clear();

  /// Fills the first rows with the data times map and phase.
  void load(const Complex* data, const Rows& rows);
  /// Writes, or adds, the first rows times the conjugates of map and phase.
  void store(Complex* data, const Rows& rows, bool add);

  void transform_columns(const LineTransform& transform);
  void restore_columns(const LineTransform& transform);

  /// The 2D convolution. The kernel is [y entry / lanes][x entry][y entry % lanes].
  void convolve(const LineTransform& along_x, const LineTransform& along_y, const float* kernel);

  /// The 2D convolution of sheets that a matrix of kernels mixes. Those are [y entry / lanes][x entry][kernel][y entry
  /// % lanes].
  static void convolve(std::span<Sheet> sheets, const LineTransform& along_x, const LineTransform& along_y,
                       const KernelMatrix& matrix, const float* kernels);

 private:
  float* column(Index index);

  Index width_;
  Index lanes_;
  Index columns_;
  /// In entries, and odd, so that a row's entries fall in different cache sets.
  Index pitch_;
  Buffer<float> plane_;
  Buffer<float> row_;
};

}  // namespace mrirecon::toeplitz
