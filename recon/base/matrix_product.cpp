#include <algorithm>

#include "primitives/core/host_memory.hpp"
#include "primitives/core/parallel.hpp"
#include "primitives/core/simd.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// A thread sums a square of the product over a stretch of the inner index at a time, from copies that stay in cache.
constexpr Index side = 96;
constexpr Index stretch = 128;
/// A vector of rows by this many columns fills the sixteen registers of AVX2.
constexpr int width = 6;

/// A factor by (outer, inner): (row, k) on the left, and (column, k) on the right.
struct Factor {
  Factor(const Eigen::Ref<const Matrix>& matrix, bool outer_is_row, bool conjugate)
      : data(reinterpret_cast<const Complex*>(matrix.data())),
        outer(outer_is_row ? matrix.rows() : matrix.cols()),
        inner(outer_is_row ? matrix.cols() : matrix.rows()),
        outer_step(outer_is_row ? 1 : matrix.outerStride()),
        inner_step(outer_is_row ? matrix.outerStride() : 1),
        sign(conjugate ? -1 : 1) {}

  /// Copies `Count` outer indices from `first` on, as [k][real or imaginary][Count]. The last stands in past the end.
  template <int Count>
  void pack(Index first, Index first_k, Index count_k, float* to) const {
    for (Index i = 0; i < Count; ++i) {
      const Complex* from = data + std::min(first + i, outer - 1) * outer_step + first_k * inner_step;
      for (Index k = 0; k < count_k; ++k) {
        to[2 * Count * k + i] = from[k * inner_step].re;
        to[2 * Count * k + Count + i] = from[k * inner_step].im * sign;
      }
    }
  }

  const Complex* data;
  Index outer;
  Index inner;
  Index outer_step;
  Index inner_step;
  float sign;
};

struct alignas(64) SquareScratch {
  float left[2 * 16 * stretch];
  float right[2 * side * stretch];
  float sums[2 * side * side];
};

template <int Lanes>
void add_panel(const simd::Complexes<Lanes>* left, const float* right, Index count, simd::Complexes<Lanes>* to) {
  simd::Complexes<Lanes> sums[width] = {};
  for (Index k = 0; k < count; ++k, right += Index{2} * width) {
#pragma GCC unroll 6
    for (int j = 0; j < width; ++j) {
      sums[j].re = sums[j].re + left[k].re * right[j] - left[k].im * right[width + j];
      sums[j].im = sums[j].im + left[k].re * right[width + j] + left[k].im * right[j];
    }
  }
#pragma GCC unroll 6
  for (int j = 0; j < width; ++j) to[j] += sums[j];
}

template <int Lanes>
void multiply_square(const Factor& a, const Factor& b, Index row, Index column, SquareScratch& scratch,
                     Complex* result) {
  const Index rows = std::min(side, a.outer - row);
  const Index columns = std::min(side, b.outer - column);
  const Index pitch = ceil_div(columns, width) * width;
  auto* left = reinterpret_cast<simd::Complexes<Lanes>*>(scratch.left);
  auto* sums = reinterpret_cast<simd::Complexes<Lanes>*>(scratch.sums);
  std::fill_n(scratch.sums, ceil_div(rows, Lanes) * Lanes * pitch * 2, 0.0F);
  for (Index first = 0; first < a.inner; first += stretch) {
    const Index count = std::min(stretch, a.inner - first);
    for (Index j = 0; j < columns; j += width) b.pack<width>(column + j, first, count, scratch.right + 2 * j * count);
    for (Index i = 0; i < rows; i += Lanes) {
      if (a.outer_step == 1 && a.sign > 0 && i + Lanes <= rows) {
        for (Index k = 0; k < count; ++k)
          left[k] = simd::load_split<Lanes>(a.data + row + i + (first + k) * a.inner_step);
      } else {
        a.pack<Lanes>(row + i, first, count, scratch.left);
      }
      for (Index j = 0; j < columns; j += width)
        add_panel<Lanes>(left, scratch.right + 2 * j * count, count, sums + i / Lanes * pitch + j);
    }
  }
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; i += Lanes)
      simd::store_some<Lanes>(result + (column + j) * a.outer + row + i, rows - i, sums[i / Lanes * pitch + j]);
  }
}

}  // namespace

Matrix product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right, Adjoint adjoint) {
  const Factor a(left, adjoint != Adjoint::left, adjoint == Adjoint::left);
  const Factor b(right, adjoint == Adjoint::right, adjoint == Adjoint::right);
  Matrix result(a.outer, b.outer);
  auto* to = reinterpret_cast<Complex*>(result.data());
  FirstFailure failure;
#pragma omp parallel if (a.outer > side || b.outer > side)
  {
    HostArray<SquareScratch> scratch;
    failure.guard(0, [&] { scratch.resize(1); });
#pragma omp for collapse(2) schedule(dynamic)
    for (Index row = 0; row < a.outer; row += side) {
      for (Index column = 0; column < b.outer; column += side) {
        if (scratch.empty()) continue;
        simd::dispatch([&]<int Lanes>() { multiply_square<Lanes>(a, b, row, column, scratch.front(), to); });
      }
    }
  }
  failure.rethrow();
  return result;
}

}  // namespace mrirecon
