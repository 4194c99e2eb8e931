#include <algorithm>

#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/solvers/recurrence.hpp"

// Three launches an iteration. Each block leaves a partial sum, and every block of the next launch adds those up for
// itself: no atomics, no launch just to finish a sum, and the same result every time. Blocks are (item, part).

namespace mrirecon::cuda {
namespace {

constexpr int threads = 256;

__device__ double block_sum(double value) {
  __shared__ double warps[threads / warp_lanes];
  value = warp_sum(value);
  __syncthreads();
  if (threadIdx.x % warp_lanes == 0) warps[threadIdx.x / warp_lanes] = value;
  __syncthreads();
  value = 0;
  for (const double warp : warps) value += warp;
  return value;
}

__device__ double total(const double* parts, unsigned count) {
  double sum = 0;
  for (unsigned i = threadIdx.x; i < count; i += threads) sum += parts[blockIdx.x * count + i];
  return block_sum(sum);
}

template <class Body>
__device__ float sweep(Index size, const Body& body) {
  float sum = 0;
#pragma unroll 4
  for (Index i = Index{blockIdx.y} * threads + threadIdx.x; i < size; i += Index{gridDim.y} * threads) {
    sum += body(blockIdx.x * size + i);
  }
  return sum;
}

__device__ void leave_part(float sum, double* parts) {
  const double part = block_sum(sum);
  if (threadIdx.x == 0) parts[blockIdx.x * gridDim.y + blockIdx.y] = part;
}

__global__ void sum_powers(Index size, const Complex* r, double* residuals) {
  leave_part(sweep(size, [&](Index i) { return power(r[i]); }), residuals);
}

__global__ void start_states(const double* residuals, unsigned parts, CgState* states) {
  const double residual = total(residuals, parts);
  if (threadIdx.x == 0) states[blockIdx.x].residual = states[blockIdx.x].first_residual = residual;
}

__global__ void sum_curvature(Index size, const Complex* __restrict__ p, const Complex* __restrict__ q,
                              const CgState* before, double* curvatures) {
  const float shift = before[blockIdx.x].shift;
  leave_part(sweep(size, [&](Index i) { return times_conj(q[i] + p[i] * shift, p[i]).re; }), curvatures);
}

__global__ void move(Index size, Complex* __restrict__ x, Complex* __restrict__ r, const Complex* __restrict__ p,
                     const Complex* __restrict__ q, const CgState* before, const double* curvatures,
                     double* residuals) {
  const CgState state = before[blockIdx.x];
  const float alpha = state.step_length(total(curvatures, gridDim.y));
  const auto update = [&](Index i) {
    x[i] += p[i] * alpha;
    r[i] -= (q[i] + p[i] * state.shift) * alpha;
    return power(r[i]);
  };
  leave_part(alpha > 0 ? sweep(size, update) : 0.0F, residuals);
}

__global__ void turn(Index size, Complex* __restrict__ x, const Complex* __restrict__ r, Complex* __restrict__ p,
                     const CgState* before, const double* curvatures, const double* residuals, CgState* after) {
  const double curvature = total(curvatures, gridDim.y);
  const CgState state = before[blockIdx.x].after_step(curvature, total(residuals, gridDim.y));
  if (blockIdx.y == 0 && threadIdx.x == 0) after[blockIdx.x] = state;
  const float beta = state.carry_over(before[blockIdx.x]);
  sweep(size, [&](Index i) {
    if (state.overshoot > 0) x[i] -= p[i] * state.overshoot;
    p[i] = r[i] + p[i] * beta;
    return 0.0F;
  });
}

class BlockedRecurrence final : public CgRecurrence {
 public:
  BlockedRecurrence(Device& device, const Spec& spec)
      : device_(device),
        size_(spec.size),
        blocks_(spec.batch,
                std::min(ceil_div(spec.size, 2 * threads), ceil_div(8 * multiprocessors(device), spec.batch))),
        curvatures_(device, spec.batch * blocks_.y),
        residuals_(device, spec.batch * blocks_.y) {}

  void measure(const Complex* residual, CgState* states) override {
    cudaStream_t stream = stream_of(device_);
    launch(sum_powers, blocks_, threads, 0, stream, size_, residual, residuals_.data());
    launch(start_states, blocks_.x, threads, 0, stream, residuals_.data(), blocks_.y, states);
  }

  void step(const Vectors& v, const CgState* before, CgState* after) override {
    cudaStream_t stream = stream_of(device_);
    launch(sum_curvature, blocks_, threads, 0, stream, size_, v.direction, v.product, before, curvatures_.data());
    launch(move, blocks_, threads, 0, stream, size_, v.solution, v.residual, v.direction, v.product, before,
           curvatures_.data(), residuals_.data());
    launch(turn, blocks_, threads, 0, stream, size_, v.solution, v.residual, v.direction, before, curvatures_.data(),
           residuals_.data(), after);
  }

 private:
  Device& device_;
  Index size_;
  dim3 blocks_;
  Buffer<double> curvatures_;
  Buffer<double> residuals_;
};

[[maybe_unused]] const bool added =
    add_variants<CgRecurrence>({{"blocked", construct<CgRecurrence, BlockedRecurrence>}});

}  // namespace
}  // namespace mrirecon::cuda
