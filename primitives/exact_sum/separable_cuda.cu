#include <algorithm>

#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/exact_sum/phasor.cuh"
#include "primitives/exact_sum/variants.hpp"

namespace mrirecon::exact {
namespace {

/// A block takes this many rows by this many pairs, and a thread 4 by 4 of them.
constexpr int side = 64;
constexpr int threads = side * side / 16;
constexpr int chunk = 32;

/// Two complex numbers, so that shared memory is read 16 bytes at a time.
struct alignas(16) Two {
  Complex values[2];
};

/// A tile of the matrix product, for a share of the samples. The factors never exist outside shared memory: making
/// them there costs a tenth of the multiplications, and less than reading them would.
/// Blocks are (tile, share, channel).
__global__ void __launch_bounds__(threads, 2)
    multiply(Folding folding, const Node* __restrict__ nodes, const Complex* __restrict__ samples, int count, int share,
             Complex* images) {
  __shared__ Two left[chunk][side / 2];
  __shared__ Two right[chunk][side / 2];
  const Index tiles_across = ceil_div(folding.pairs(), side);
  const Index first_row = blockIdx.x / tiles_across * side;
  const Index first_pair = blockIdx.x % tiles_across * side;
  const int made = static_cast<int>(threadIdx.x) % side;
  const auto middle = folding.middle(first_row + made);
  const auto span = folding.half_span(first_pair + made);
  const int across = static_cast<int>(threadIdx.x) % 16;
  const int down = static_cast<int>(threadIdx.x) / 16;
  samples += Index{blockIdx.z} * count;

  Complex by_cosine[4][4] = {};
  Complex by_sine[4][4] = {};
  const int begin = static_cast<int>(blockIdx.y) * share;
  const int end = begin + min(share, count - begin);
  for (int first = begin; first < end; first += chunk) {
#pragma unroll
    for (int i = 0; i < chunk; i += threads / side) {
      const int m = i + static_cast<int>(threadIdx.x) / side;
      const Node node = nodes[min(first + m, end - 1)];
      const Complex sample = first + m < end ? samples[first + m] : Complex{0, 0};
      left[m][made / 2].values[made % 2] = sample * fast_phasor(radians(fixed_phase(middle, node.place)));
      right[m][made / 2].values[made % 2] = fast_phasor(radians(span * node.place.x));
    }
    __syncthreads();
#pragma unroll 8
    for (int m = 0; m < chunk; ++m) {
      const Two a[2] = {left[m][down], left[m][down + 16]};
      const Two b[2] = {right[m][across], right[m][across + 16]};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          by_cosine[i][j] += a[i / 2].values[i % 2] * b[j / 2].values[j % 2].re;
          by_sine[i][j] += a[i / 2].values[i % 2] * b[j / 2].values[j % 2].im;
        }
      }
    }
    __syncthreads();
  }

  Complex* image = images + blockIdx.z * voxels(folding.shape);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      folding.unfold(first_row + 2 * down + i / 2 * 32 + i % 2, first_pair + 2 * across + j / 2 * 32 + j % 2,
                     by_cosine[i][j], by_sine[i][j],
                     [image](Index voxel, Complex value) { cuda::add_atomically(image + voxel, value); });
    }
  }
}

class SeparableOnCuda final : public ExactSum {
 public:
  SeparableOnCuda(Device& device, const Spec& spec)
      : device_(device), folding_{spec.shape}, samples_(to_device(device, Folding::samples(spec))) {}

  void apply(const Complex* in, Complex* out, Index channels) override {
    device_.zero(out, channels * voxels(folding_.shape) * sizeof(Complex));
    const Index count = samples_.size();
    if (count == 0) return;
    // Shares are short enough to fill the GPU and to keep rounding from building up in one sum.
    const Index tiles = ceil_div(folding_.rows(), side) * ceil_div(folding_.pairs(), side);
    const Index to_fill = count * tiles * channels / (8 * cuda::multiprocessors(device_));
    const Index share =
        chunk * ceil_div(std::max(std::clamp<Index>(to_fill, 256, 4096), ceil_div(count, 65535)), chunk);
    cuda::launch(multiply, dim3(tiles, ceil_div(count, share), channels), threads, 0, cuda::stream_of(device_),
                 folding_, samples_.data(), in, static_cast<int>(count), static_cast<int>(share), out);
  }

 private:
  Device& device_;
  Folding folding_;
  Buffer<Node> samples_;
};

}  // namespace
}  // namespace mrirecon::exact

namespace mrirecon {

Variant<ExactSum> separable_sum_on_cuda() {
  return {"separable", construct<ExactSum, exact::SeparableOnCuda>, exact::Folding::supports, exact::Folding::suits};
}

}  // namespace mrirecon
