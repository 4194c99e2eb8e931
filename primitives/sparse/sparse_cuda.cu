#include "primitives/core/cuda.cuh"
#include "primitives/sparse/cusparse.cuh"

namespace mrirecon::cuda {
namespace {

constexpr int threads = 256;

/// `Lanes` threads share a row. Blocks are (rows, channel).
template <int Lanes>
__global__ void multiply_rows(const std::int32_t* __restrict__ starts, const std::int32_t* __restrict__ column_of,
                              const float* __restrict__ values, Index rows, Index columns,
                              const Complex* __restrict__ x, Complex* y, float scale, bool add) {
  const Index row = (Index{blockIdx.x} * threads + threadIdx.x) / Lanes;
  const unsigned lane = threadIdx.x % Lanes;
  x += blockIdx.y * columns;
  Complex sum{0, 0};
  if (row < rows) {
    const unsigned end = starts[row + 1];
#pragma unroll 4
    for (unsigned entry = starts[row] + lane; entry < end; entry += Lanes) sum += x[column_of[entry]] * values[entry];
  }
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    sum += {__shfl_xor_sync(~0U, sum.re, distance), __shfl_xor_sync(~0U, sum.im, distance)};
  }
  if (row >= rows || lane > 0) return;
  Complex& out = y[blockIdx.y * rows + row];
  out = add ? out + sum * scale : sum * scale;
}

/// For rows of like length. It needs no library, which takes longer to load than most problems to solve.
template <int Lanes>
class RowsOnCuda final : public SparseProduct {
 public:
  RowsOnCuda(Device& device, const Spec& spec) : device_(device), matrix_(*spec.matrix) {}

  static bool suits(const Spec& spec) { return !spec.skewed && spec.mean_row() <= 8 * Lanes; }

  void multiply(const Complex* x, Complex* y, Index channels, float scale, bool add) override {
    if (matrix_.rows == 0) return;
    launch(multiply_rows<Lanes>, dim3(ceil_div(matrix_.rows * Lanes, threads), channels), threads, 0,
           stream_of(device_), matrix_.row_starts.data(), matrix_.column_of.data(), matrix_.values.data(), matrix_.rows,
           matrix_.columns, x, y, scale, add);
  }

 private:
  Device& device_;
  const CsrMatrix& matrix_;
};

template <int Lanes>
Variant<SparseProduct> by_rows(const char* name) {
  return {name, construct<SparseProduct, RowsOnCuda<Lanes>>, nullptr, RowsOnCuda<Lanes>::suits};
}

[[maybe_unused]] const bool added = add_variants<SparseProduct>(
    {by_rows<1>("rows-1"), by_rows<4>("rows-4"), by_rows<32>("rows-32"), {"cusparse", {plan_with_cusparse}}});

}  // namespace
}  // namespace mrirecon::cuda
