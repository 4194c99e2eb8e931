#include "primitives/convolution/convolution.hpp"
#include "primitives/core/buffer.hpp"
#include "primitives/core/cuda.cuh"

namespace mrirecon::cuda {
namespace {

constexpr int threads = 128;
/// The outputs along z that a thread holds.
constexpr int run = 8;

/// A thread loads a stretch along z once for each (x, y) of the kernel, and uses each value for up to `Depth` taps.
/// Neighbouring threads run along x, and share their loads through the L1 cache. The taps are reversed, so this is a
/// correlation that starts at `-reach`, and are padded with zeros to a multiple of `Depth` along z.
template <class T, int Depth>
__global__ void __launch_bounds__(threads) correlate(Triple<int> shape, Triple<int> kernel, Triple<int> reach,
                                                     const T* __restrict__ taps, const T* __restrict__ in, T* out) {
  const Index plane = Index{shape.x} * shape.y;
  const Index column = Index{blockIdx.x} * threads + threadIdx.x;
  if (column >= plane) return;
  const auto x = static_cast<int>(column % shape.x) - reach.x;
  const auto y = static_cast<int>(column / shape.x) - reach.y;
  const int z = static_cast<int>(blockIdx.y) * run;
  T sums[run] = {};
  for (int jz = 0; jz < kernel.z; jz += Depth) {
    const int first = z + jz - reach.z;
    for (int jy = max(0, -y); jy < min(kernel.y, shape.y - y); ++jy) {
      for (int jx = max(0, -x); jx < min(kernel.x, shape.x - x); ++jx) {
        const Index at = first * plane + (y + jy) * shape.x + x + jx;
        T values[run + Depth - 1];
#pragma unroll
        for (int i = 0; i < run + Depth - 1; ++i) {
          values[i] = static_cast<unsigned>(first + i) < static_cast<unsigned>(shape.z) ? in[at + i * plane] : T{};
        }
#pragma unroll
        for (int d = 0; d < Depth; ++d) {
          const T tap = taps[(jy * kernel.x + jx) * kernel.z + jz + d];
#pragma unroll
          for (int i = 0; i < run; ++i) sums[i] += values[i + d] * tap;
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < run; ++i) {
    if (z + i < shape.z) out[(z + i) * plane + column] = sums[i];
  }
}

class DirectOnCuda final : public Convolution {
 public:
  DirectOnCuda(Device& device, const Spec& spec)
      : device_(device), is_complex_(spec.is_complex), depth_(static_cast<int>(std::min<Index>(spec.kernel.z | 1, 7))) {
    const Shape& size = spec.kernel;
    for (int axis = 0; axis < 3; ++axis) {
      shape_[axis] = static_cast<int>(spec.shape[axis]);
      kernel_[axis] = static_cast<int>(axis < 2 ? size[axis] : ceil_div(size.z, depth_) * depth_);
      reach_[axis] = static_cast<int>(size[axis] - 1 - size[axis] / 2);
    }
    const Index plane = size.x * size.y;
    std::vector<float> taps(spec.parts() * plane * kernel_.z);
    for (Index j = 0; j < voxels(size); ++j) {
      const Complex tap = spec.taps[voxels(size) - 1 - j];
      const Index place = spec.parts() * (j % plane * kernel_.z + j / plane);
      taps[place] = tap.re;
      if (is_complex_) taps[place + 1] = tap.im;
    }
    taps_ = to_device(device, taps);
  }

  void apply(const float* in, float* out) override {
    is_complex_ ? apply_as<Complex>(in, out) : apply_as<float>(in, out);
  }

 private:
  template <class T>
  void apply_as(const float* in, float* out) {
    const decltype(&correlate<T, 1>) by_depth[] = {correlate<T, 1>, correlate<T, 3>, correlate<T, 5>, correlate<T, 7>};
    launch(by_depth[depth_ / 2], dim3(ceil_div(Index{shape_.x} * shape_.y, threads), ceil_div(shape_.z, run)), threads,
           0, stream_of(device_), shape_, kernel_, reach_, reinterpret_cast<const T*>(taps_.data()),
           reinterpret_cast<const T*>(in), reinterpret_cast<T*>(out));
  }

  Device& device_;
  bool is_complex_;
  int depth_;
  Triple<int> shape_{};
  Triple<int> kernel_{};
  Triple<int> reach_{};
  /// [y][x][z]
  Buffer<float> taps_;
};

[[maybe_unused]] const bool added =
    add_variants<Convolution>({{"direct", construct<Convolution, DirectOnCuda>, nullptr, suits_direct_convolution}});

}  // namespace
}  // namespace mrirecon::cuda
