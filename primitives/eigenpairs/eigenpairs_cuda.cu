#include "primitives/core/cuda.cuh"
#include "primitives/eigenpairs/eigenpairs.hpp"

namespace mrirecon::cuda {
namespace {

/// [pair][row], then the product.
extern __shared__ Complex shared_vectors[];

/// A block is one warp and takes one matrix, which it reads through the L1 cache. A lane owns every 32nd row.
__global__ void __launch_bounds__(warp_lanes)
    iterate(const Complex* __restrict__ matrices, int order, int pairs, float* values, Complex* vectors) {
  const Complex* matrix = matrices + Index{blockIdx.x} * order * order;
  float* found = values + Index{blockIdx.x} * pairs;
  Complex* product = shared_vectors + pairs * order;
  const auto own_rows = [order](const auto& body) {
    for (auto row = static_cast<int>(threadIdx.x); row < order; row += warp_lanes) body(row);
  };
  const auto sum_rows = [&](const auto& term) {
    float sum = 0;
    own_rows([&](int row) { sum += term(row); });
    return warp_sum(sum);
  };

  for (int pair = 0; pair < pairs; ++pair) {
    Complex* v = shared_vectors + pair * order;
    own_rows([&](int row) { v[row] = Eigenpairs::start(row, pair) * rsqrtf(static_cast<float>(order)); });
    __syncwarp();
    const float largest = pair == 0 ? 0 : found[0];
    float value = 0;
    for (int iteration = 0; iteration < Eigenpairs::max_iterations; ++iteration) {
      own_rows([&](int row) {
        Complex sum{0, 0};
        for (int column = 0; column < order; ++column) sum += matrix[column * order + row] * v[column];
        product[row] = sum;
      });
      __syncwarp();
      for (int earlier = 0; earlier < pair; ++earlier) {
        const Complex* u = shared_vectors + earlier * order;
        const Complex overlap{sum_rows([&](int row) { return times_conj(v[row], u[row]).re; }),
                              sum_rows([&](int row) { return times_conj(v[row], u[row]).im; })};
        own_rows([&](int row) { product[row] -= u[row] * overlap * found[earlier]; });
      }
      value = sum_rows([&](int row) { return times_conj(product[row], v[row]).re; });
      const float length = sqrtf(sum_rows([&](int row) { return power(product[row]); }));
      const float limit = Eigenpairs::tolerance * fmaxf(largest, value);
      if (!(length > Eigenpairs::tolerance * largest)) break;
      const float misfit = sum_rows([&](int row) { return power(product[row] - v[row] * value); });
      own_rows([&](int row) { v[row] = product[row] * (1 / length); });
      __syncwarp();
      if (misfit <= limit * limit) break;
    }
    if (threadIdx.x == 0) found[pair] = value;
    own_rows([&](int row) { vectors[(Index{blockIdx.x} * pairs + pair) * order + row] = v[row]; });
  }
}

class PowerOnCuda final : public Eigenpairs {
 public:
  PowerOnCuda(Device& device, const Spec& spec) : device_(device), spec_(spec) {}

  void solve(const Complex* matrices, Index count, float* values, Complex* vectors) override {
    launch(iterate, count, warp_lanes, sizeof(Complex) * (spec_.pairs + 1) * spec_.order, stream_of(device_), matrices,
           spec_.order, spec_.pairs, values, vectors);
  }

 private:
  Device& device_;
  Spec spec_;
};

[[maybe_unused]] const bool added = add_variants<Eigenpairs>({{"power", construct<Eigenpairs, PowerOnCuda>}});

}  // namespace
}  // namespace mrirecon::cuda
