#include "primitives/vector/dense_product.hpp"

#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

/// One vector of rows by `Width` columns, whose sums stay in registers.
template <int Lanes, int Width>
void multiply_tile(const simd::Complexes<Lanes>* panel, Index terms, Columns<const Complex> right, Index rows, bool add,
                   Columns<Complex> out) {
  simd::Complexes<Lanes> sums[Width] = {};
  for (Index k = 0; k < terms; ++k) {
#pragma GCC unroll 8
    for (int j = 0; j < Width; ++j) {
      const Complex& factor = right.data[j * right.stride + k];
      sums[j].re = sums[j].re + panel[k].re * factor.re - panel[k].im * factor.im;
      sums[j].im = sums[j].im + panel[k].re * factor.im + panel[k].im * factor.re;
    }
  }
#pragma GCC unroll 8
  for (int j = 0; j < Width; ++j) {
    if (add) sums[j] += simd::load_some<Lanes>(out.data + j * out.stride, rows);
    simd::store_some<Lanes>(out.data + j * out.stride, rows, sums[j]);
  }
}

}  // namespace

void multiply_dense(Columns<const Complex> left, Columns<const Complex> right, Index rows, Index terms, Index columns,
                    Columns<Complex> out) {
  simd::dispatch([=]<int Lanes>() {
    simd::Complexes<Lanes> panel[dense_terms_at_once];
    for (Index row = 0; row < rows; row += Lanes) {
      for (Index first = 0; first < terms; first += dense_terms_at_once) {
        const Index count = std::min(dense_terms_at_once, terms - first);
        for (Index k = 0; k < count; ++k) {
          const Complex* from = left.data + (first + k) * left.stride + row;
          // The processor follows only a few streams by itself.
          for (int ahead = 2 * Lanes; ahead < 3 * Lanes && row + ahead < rows; ahead += 8)
            __builtin_prefetch(from + ahead);
          panel[k] = simd::load_some<Lanes>(from, rows - row);
        }
        Index column = 0;
        const auto tiles_of = [&]<int Width>() {
          for (; column + Width <= columns; column += Width) {
            multiply_tile<Lanes, Width>(panel, count, {right.data + column * right.stride + first, right.stride},
                                        rows - row, first > 0, {out.data + column * out.stride + row, out.stride});
          }
        };
        tiles_of.template operator()<Lanes == 16 ? 8 : 6>();
        tiles_of.template operator()<4>();
        tiles_of.template operator()<1>();
      }
    }
  });
}

}  // namespace mrirecon
