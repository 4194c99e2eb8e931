#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"
#include "primitives/line_filter/line_filter.hpp"

namespace mrirecon::cuda {
namespace {

constexpr int threads = 128;
constexpr int block = 8;

struct Work {
  int width;
  int channels;
  int taps;
  int sources_each;
  Index lines;
  Index points;
  const std::int32_t* targets;
  const std::int32_t* sources;
  const Complex* weights;
};

/// A thread sums one point for a block of outputs. A warp reads neighbouring values, and all its lanes the same
/// weights.
__global__ void fill_lines(Work work, Complex* array) {
  const int blocks = (work.channels + block - 1) / block;
  const Index point = Index{blockIdx.x / blocks} * threads + threadIdx.x;
  if (point >= work.points) return;
  const Index target = point / work.width;
  const int x = static_cast<int>(point % work.width);
  const int first = static_cast<int>(blockIdx.x % blocks) * block;
  const auto* weights =
      reinterpret_cast<const float4*>(work.weights + Index{first} * work.sources_each * work.channels * work.taps);
  Complex sums[block] = {};
  for (int s = 0; s < work.sources_each; ++s) {
    const Complex* line = array + Index{work.sources[target * work.sources_each + s]} * work.width;
    for (int c = 0; c < work.channels; ++c, line += work.lines * work.width) {
      for (int t = 0; t < work.taps; ++t, weights += block / 2) {
        const int at = x + t - work.taps / 2;
        const Complex value = line[at < 0 ? at + work.width : at >= work.width ? at - work.width : at];
#pragma unroll
        for (int o = 0; o < block; o += 2) {
          const float4 w = weights[o / 2];
          sums[o] = {sums[o].re + value.re * w.x - value.im * w.y, sums[o].im + value.re * w.y + value.im * w.x};
          sums[o + 1] = {sums[o + 1].re + value.re * w.z - value.im * w.w,
                         sums[o + 1].im + value.re * w.w + value.im * w.z};
        }
      }
    }
  }
#pragma unroll
  for (int o = 0; o < block; ++o) {
    if (first + o < work.channels) array[((first + o) * work.lines + work.targets[target]) * work.width + x] = sums[o];
  }
}

class BlockedOnCuda final : public LineFilter {
 public:
  BlockedOnCuda(Device& device, const Spec& spec) : device_(device), spec_(spec) {
    for (const Group& group : spec.groups) {
      groups_.push_back({to_device(device, group.targets), to_device(device, group.sources),
                         to_device(device, in_blocks(group, spec.channels, block))});
    }
  }

  void apply(Complex* array) override {
    for (const Stored& group : groups_) {
      const Work work{static_cast<int>(spec_.width),
                      static_cast<int>(spec_.channels),
                      static_cast<int>(spec_.taps),
                      static_cast<int>(group.sources.size() / group.targets.size()),
                      spec_.lines,
                      group.targets.size() * spec_.width,
                      group.targets.data(),
                      group.sources.data(),
                      group.weights.data()};
      launch(fill_lines, ceil_div(work.points, threads) * ceil_div(spec_.channels, block), threads, 0,
             stream_of(device_), work, array);
    }
  }

 private:
  struct Stored {
    Buffer<std::int32_t> targets;
    Buffer<std::int32_t> sources;
    Buffer<Complex> weights;
  };

  Device& device_;
  Spec spec_;
  std::vector<Stored> groups_;
};

[[maybe_unused]] const bool added = add_variants<LineFilter>({{"blocked", construct<LineFilter, BlockedOnCuda>}});

}  // namespace
}  // namespace mrirecon::cuda
