#pragma once

#include <utility>

#include "primitives/shrinkage/shrinkage.hpp"
#include "primitives/shrinkage/soft_threshold.hpp"

/// A block X is shrunk as X V f(L) V^H, where V L V^H = X^H X comes from Jacobi rotations. Those take no branches, so
/// the CPU has a block in each lane, and the GPU one in each block of threads.
namespace mrirecon::shrinkage {

template <class T>
using Square = BasicComplex<T>[LowRankShrinkage::most_frames][LowRankShrinkage::most_frames];

/// Enough for single precision at the largest size.
inline constexpr int jacobi_sweeps = 6;

/// The rotation that makes a Hermitian 2 x 2 matrix diagonal, with `low` and `high` on it.
template <class T>
struct Rotation {
  using Value = BasicComplex<T>;

  MRIRECON_HD Rotation(const T& first, const T& second, const Value& off) {
    const T square = off.re * off.re + off.im * off.im;
    const T half_gap = (second - first) * 0.5F;
    const T radius = root_of(half_gap * half_gap + square) + 1e-20F;
    // What is below rounding is dropped, before it sinks to slow subnormal numbers.
    const T inverse = square > 1e-18F ? 1 / (half_gap + (half_gap < T{} ? -radius : radius)) : T{};
    cosine = 1 / root_of(1 + square * inverse * inverse);
    sine = {off.re * inverse * cosine, off.im * inverse * cosine};
    low = first - square * inverse;
    high = second + square * inverse;
  }

  /// For the entries of one row in the two columns.
  MRIRECON_HD void turn(Value& a, Value& b) const {
    const Value first = Value{a.re * cosine, a.im * cosine} - times_conj(b, sine);
    b = Value{b.re * cosine, b.im * cosine} + a * sine;
    a = first;
  }

  T cosine;
  Value sine;
  T low;
  T high;
};

/// Leaves the eigenvalues of a Hermitian matrix with a trace of 1 on its diagonal, and the eigenvectors in columns.
template <class T>
void diagonalise(Square<T>& matrix, int size, Square<T>& vectors) {
  using Value = BasicComplex<T>;
  for (int i = 0; i < size * size; ++i) vectors[i / size][i % size] = {T{} + (i / size == i % size ? 1.0F : 0.0F), T{}};
  for (int sweep = 0; sweep < jacobi_sweeps; ++sweep) {
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        const Rotation<T> rotation(matrix[p][p].re, matrix[q][q].re, matrix[p][q]);
        for (int i = 0; i < size; ++i) {
          rotation.turn(vectors[i][p], vectors[i][q]);
          if (i == p || i == q) continue;
          rotation.turn(matrix[i][p], matrix[i][q]);
          matrix[p][i] = conj(matrix[i][p]);
          matrix[q][i] = conj(matrix[i][q]);
        }
        matrix[p][p] = {rotation.low, T{}};
        matrix[q][q] = {rotation.high, T{}};
        matrix[p][q] = matrix[q][p] = Value{};
      }
    }
  }
}

/// One tiling of one run of frames.
struct LowRankPass {
  Shape shape;
  Shape block;
  /// Where the first block begins, at or before the image.
  Shape origin;
  Shape blocks;
  int frames;
  const Complex* in;
  Thresholds thresholds;
  /// Gets half of the result added.
  Complex* out;
  float easing;

  /// What a singular value is multiplied by, given its square.
  template <class T>
  [[nodiscard]] MRIRECON_HD T kept(const T& square) const {
    const T soft = kept_share(square, thresholds[0]);
    const T lost = 1 - soft;
    return soft + lost * easing * soft / (lost + easing * soft + 1e-37F);
  }

  /// The place in the image of a block's voxel, or -1.
  [[nodiscard]] MRIRECON_HD Index locate(const Shape& which, const Shape& voxel) const {
    Shape at{};
    for (int axis = 0; axis < 3; ++axis) {
      at[axis] = origin[axis] + which[axis] * block[axis] + voxel[axis];
      if (at[axis] < 0 || at[axis] >= shape[axis]) return -1;
    }
    return flat_index(shape, at.x, at.y, at.z);
  }

  /// `read(voxel, row)` fetches all frames of a voxel of the block, and `add(voxel, row)` gives back their result.
  template <class T, class Read, class Add>
  void shrink(const Read& read, const Add& add) const {
    using Value = BasicComplex<T>;
    Square<T> matrix{};
    Value row[LowRankShrinkage::most_frames];
    for (Index voxel = 0; voxel < voxels(block); ++voxel) {
      read(position_in(block, voxel), row);
      for (int p = 0; p < frames; ++p) {
        for (int q = p; q < frames; ++q) matrix[p][q] += times_conj(row[q], row[p]);
      }
    }
    T trace = T{} + 1e-37F;
    for (int p = 0; p < frames; ++p) trace += matrix[p][p].re;
    for (int p = 0; p < frames; ++p) {
      for (int q = p; q < frames; ++q) {
        matrix[p][q] = {matrix[p][q].re / trace, matrix[p][q].im / trace};
        matrix[q][p] = conj(matrix[p][q]);
      }
    }
    Square<T> vectors;
    diagonalise<T>(matrix, frames, vectors);

    T shares[LowRankShrinkage::most_frames];
    for (int k = 0; k < frames; ++k) shares[k] = 0.5F * kept(matrix[k][k].re * trace);
    for (int p = 0; p < frames; ++p) {
      for (int q = 0; q < frames; ++q) {
        Value sum{};
        for (int k = 0; k < frames; ++k)
          sum += times_conj(Value{vectors[p][k].re * shares[k], vectors[p][k].im * shares[k]}, vectors[q][k]);
        matrix[p][q] = sum;
      }
    }
    for (Index voxel = 0; voxel < voxels(block); ++voxel) {
      read(position_in(block, voxel), row);
      Value shrunk[LowRankShrinkage::most_frames]{};
      for (int p = 0; p < frames; ++p) {
        for (int q = 0; q < frames; ++q) shrunk[q] += row[p] * matrix[p][q];
      }
      add(position_in(block, voxel), shrunk);
    }
  }
};

/// `Runner::run(device, pass)` shrinks every block of a pass on one kind of device.
template <class Runner>
class SingularValues final : public LowRankShrinkage {
 public:
  SingularValues(Device& device, const Spec& spec) : device_(device), spec_(spec) {}

  void apply(const Complex* in, const Thresholds& thresholds, Complex* out) override {
    const Index size = voxels(spec_.shape);
    device_.zero(out, spec_.frames * size * sizeof(Complex));
    const Index runs = ceil_div(spec_.frames, most_frames);
    for (Index number = 0; number < 2 * runs; ++number) {
      const Index first = spec_.frames * (number / 2) / runs;
      const auto frames = static_cast<int>(spec_.frames * (number / 2 + 1) / runs - first);
      LowRankPass pass{spec_.shape, spec_.block,        {},     {}, frames, in + first * size,
                       thresholds,  out + first * size, easing_};
      for (int axis = 0; axis < 3; ++axis) {
        pass.origin[axis] = -(number % 2) * (spec_.block[axis] / 2);
        pass.blocks[axis] = ceil_div(spec_.shape[axis] - pass.origin[axis], spec_.block[axis]);
      }
      Runner::run(device_, pass);
    }
  }

  bool ease() override { return std::exchange(easing_, spec_.easing) != spec_.easing; }

 private:
  Device& device_;
  Spec spec_;
  float easing_ = 0;
};

}  // namespace mrirecon::shrinkage
