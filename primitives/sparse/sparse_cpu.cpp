#include <algorithm>

#include "primitives/core/simd.hpp"
#include "primitives/sparse/sparse.hpp"

namespace mrirecon {
namespace {

/// One complex number as a short vector, and two.
using Pair = simd::Floats<2>;
using Quad = simd::Floats<4>;

/// The matrix is read once for every four channels. Threads take pieces of equal work, not of equal rows.
class RowsOnCpu final : public SparseProduct {
 public:
  RowsOnCpu(Device& /*device*/, const Spec& spec) : matrix_(*spec.matrix) {
    constexpr Index piece = 32768;
    const std::int32_t* starts = matrix_.row_starts.data();
    for (Index row = 0; row < matrix_.rows;) {
      firsts_.push_back(row);
      row = std::lower_bound(starts + row + 1, starts + std::min(row + piece, matrix_.rows), starts[row] + piece) -
            starts;
    }
    firsts_.push_back(matrix_.rows);
  }

  void multiply(const Complex* x, Complex* y, Index channels, float scale, bool add) override {
#pragma omp parallel for schedule(dynamic) if (firsts_.size() > 2)
    for (std::size_t piece = 1; piece < firsts_.size(); ++piece) {
      simd::dispatch([&]<int Lanes>() {
        Index channel = 0;
        for (; channel + 4 <= channels; channel += 4) multiply_piece<4>(piece, x, y, channel, scale, add);
        for (; channel < channels; ++channel) multiply_piece<1>(piece, x, y, channel, scale, add);
      });
    }
  }

 private:
  template <int Group>
  void multiply_piece(std::size_t piece, const Complex* x, Complex* y, Index channel, float scale, bool add) const {
    const std::int32_t* starts = matrix_.row_starts.data();
    const std::int32_t* column_of = matrix_.column_of.data();
    const float* values = matrix_.values.data();
    const Index rows = matrix_.rows;
    const Index columns = matrix_.columns;
    const auto* in = reinterpret_cast<const Pair*>(x) + channel * columns;
    auto* out = reinterpret_cast<Pair*>(y) + channel * rows;
    Index entry = starts[firsts_[piece - 1]];
    const Index last_entry = starts[rows];
    for (Index row = firsts_[piece - 1], last = firsts_[piece]; row < last; ++row) {
      // One core cannot keep the memory busy through the hardware's prefetching alone.
      __builtin_prefetch(values + std::min(entry + 512, last_entry));
      __builtin_prefetch(column_of + std::min(entry + 512, last_entry));
      const Index end = starts[row + 1];
      Quad pairs[Group] = {};
      for (; entry + 2 <= end; entry += 2) {
        Pair two;
        simd::load<2>(two, values + entry);
#pragma GCC unroll 4
        for (int c = 0; c < Group; ++c) {
          pairs[c] += __builtin_shufflevector(in[c * columns + column_of[entry]],
                                              in[c * columns + column_of[entry + 1]], 0, 1, 2, 3) *
                      __builtin_shufflevector(two, two, 0, 0, 1, 1);
        }
      }
#pragma GCC unroll 4
      for (int c = 0; c < Group; ++c) {
        Pair sum =
            __builtin_shufflevector(pairs[c], pairs[c], 0, 1) + __builtin_shufflevector(pairs[c], pairs[c], 2, 3);
        if (entry < end) sum += in[c * columns + column_of[entry]] * values[entry];
        out[c * rows + row] = add ? out[c * rows + row] + sum * scale : sum * scale;
      }
      entry = end;
    }
  }

  const CsrMatrix& matrix_;
  std::vector<Index> firsts_;
};

}  // namespace

std::unique_ptr<SparseProduct> plan_sparse_product(Device& device, const SparseProduct::Spec& spec) {
  return select<SparseProduct>(device, spec, {{"rows", construct<SparseProduct, RowsOnCpu>}});
}

}  // namespace mrirecon
