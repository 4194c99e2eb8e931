// The image fills an eighth of the grid, so each axis is padded only as it is transformed: in 3D that moves 21 images'
// worth of memory, where padding first and transforming whole moves 58.

#include <algorithm>

#include "primitives/fft/line_stages.cuh"
#include "primitives/nufft/gridded.hpp"

namespace mrirecon::cuda {
namespace {

using line_stages::Columns;
using line_stages::dft;
using line_stages::resident_blocks;
using line_stages::Rows;

/// One axis between arrays [outer][size][inner] and [outer][2 A B][inner]. The image's centre lies at point A B / 2.
struct Pass {
  Complex* signal;
  Complex* spectrum;
  int size;
  Index inner;
  Index outer;
  const Complex* twiddles;
  /// Only along x, where the image is corrected.
  Triple<const float*> corrections;
  Triple<int> shape;
};

/// A thread's points of the signal, which are voxels `first + j B` of its line.
template <int A, int B>
struct Points {
  __device__ Points(const Pass& pass, int t) : first(t - (A * B / 2 - pass.size / 2)), size(pass.size) {}

  [[nodiscard]] __device__ int voxel(int j) const { return first + j * B; }
  [[nodiscard]] __device__ bool holds(int j) const { return static_cast<unsigned>(voxel(j)) < size; }

  int first;
  unsigned size;
};

template <int A, int B, bool Forward>
__global__ void __launch_bounds__(Rows<A, B>::threads, resident_blocks(Rows<A, B>::threads)) along_x(const Pass pass) {
  using R = Rows<A, B>;
  const Points<A, B> me(pass, R::t());
  const unsigned first_row = blockIdx.x * R::lines;
  // Lines past the last repeat it, and store nothing.
  const auto last_row = static_cast<unsigned>(pass.outer - 1);
  const unsigned row = min(first_row + R::line(), last_row);
  Complex* signal = pass.signal + Index{row} * pass.size;
  const float gain = pass.corrections.y[row % pass.shape.y] * pass.corrections.z[row / pass.shape.y % pass.shape.z];
  Complex x[A];
  if constexpr (Forward) {
#pragma unroll
    for (int j = 0; j < A; ++j)
      x[j] = me.holds(j) ? signal[me.voxel(j)] * (gain * pass.corrections.x[me.voxel(j)]) : Complex{0, 0};
    R::first(x, pass.twiddles);
  }
  R::for_each_outer_sum([&](int line, int k, Complex* slots) {
    if (Forward && first_row + line > last_row) return;
    Complex* spectrum = pass.spectrum + Index{min(first_row + line, last_row)} * (2 * A * B) + k;
    Complex v[B];
#pragma unroll
    for (int i = 0; i < B; ++i) v[i] = Forward ? slots[i] : spectrum[2 * A * i];
    dft<B, Forward ? -1 : 1>(v);
#pragma unroll
    for (int i = 0; i < B; ++i) (Forward ? spectrum[2 * A * i] : slots[i]) = v[i];
  });
  if constexpr (!Forward) {
    R::last(pass.twiddles, x);
    if (first_row + R::line() > last_row) return;
#pragma unroll
    for (int j = 0; j < A; ++j) {
      if (me.holds(j)) signal[me.voxel(j)] = x[j] * (gain * pass.corrections.x[me.voxel(j)]);
    }
  }
}

template <int A, int B, bool Forward>
__global__ void __launch_bounds__(Columns<A, B>::threads, resident_blocks(Columns<A, B>::threads))
    along_strided(const Pass pass) {
  using C = Columns<A, B>;
  const Points<A, B> me(pass, C::t());
  const auto inner = static_cast<int>(pass.inner);
  const unsigned tiles = inner / C::lines;
  const Index outer = blockIdx.x / tiles;
  const unsigned column = blockIdx.x % tiles * C::lines + C::line();
  Complex* signal = pass.signal + outer * pass.size * inner + column;
  Complex* spectrum = pass.spectrum + outer * (2 * A * B) * inner + column;
  Complex x[A];
  if constexpr (Forward) {
#pragma unroll
    for (int j = 0; j < A; ++j) x[j] = me.holds(j) ? signal[me.voxel(j) * inner] : Complex{0, 0};
    C::forward(x, pass.twiddles, [&](int f, Complex value) { spectrum[f * inner] = value; });
  } else {
    C::back([&](int f) { return spectrum[f * inner]; }, pass.twiddles, x);
#pragma unroll
    for (int j = 0; j < A; ++j) {
      if (me.holds(j)) signal[me.voxel(j) * inner] = x[j];
    }
  }
}

struct Kernels {
  int lines;
  std::size_t shared_bytes;
  void (*forward)(Pass);
  void (*back)(Pass);
};

struct Length {
  int radix;
  int threads;
  Kernels contiguous;
  Kernels strided;

  [[nodiscard]] int half() const { return radix * threads; }
};

template <int A, int B>
Length length() {
  static_assert(A % 2 == 0, "the centre must be a multiple of B");
  return {A,
          B,
          {Rows<A, B>::lines, Rows<A, B>::shared_bytes, along_x<A, B, true>, along_x<A, B, false>},
          {Columns<A, B>::lines, Columns<A, B>::shared_bytes, along_strided<A, B, true>, along_strided<A, B, false>}};
}

/// Null if the axis is too long.
const Length* length_for(Index size) {
  static const Length all[] = {length<8, 8>(),   length<8, 12>(),  length<8, 16>(),  length<10, 16>(), length<12, 16>(),
                               length<16, 16>(), length<16, 20>(), length<16, 24>(), length<16, 32>()};
  const Length* found = std::ranges::find_if(all, [&](const Length& each) { return each.half() >= size; });
  return found == std::end(all) ? nullptr : found;
}

class PrunedNufft final : public GriddedNufft {
 public:
  PrunedNufft(Device& device, const Spec& spec)
      : GriddedNufft(device, spec, grid_for(spec.shape)),
        axes_(shape_.z > 1 ? 3 : 2),
        half_(device, run_ * voxels(grid_) / grid_[axes_ - 1] * shape_[axes_ - 1]) {
    for (int axis = 0; axis < axes_; ++axis) {
      const Length& own = *length_for(shape_[axis]);
      twiddles_[axis] = to_device(device, line_stages::twiddle_table(own.radix, own.threads, own.half() / 2));
      const Kernels& kernels = axis == 0 ? own.contiguous : own.strided;
      for (auto* kernel : {kernels.forward, kernels.back}) line_stages::allow_shared(kernel, kernels.shared_bytes);
    }
  }

  static Footprint outline(Device& device, const Spec& spec) {
    const Shape grid = grid_for(spec.shape);
    const int last = spec.shape.z > 1 ? 2 : 1;
    const Index half = channels_at_once(spec.shape, spec.channels) * voxels(grid) / grid[last] * spec.shape[last];
    return base_footprint(device, spec, grid) + held<Complex>(half + grid.x + grid.y + grid.z);
  }

  /// A grid much larger than it need be would lose the gain.
  static bool supports(const Spec& spec) {
    const Shape& shape = spec.shape;
    return shape.x > 1 && shape.y > 1 && length_for(std::max({shape.x, shape.y, shape.z})) != nullptr &&
           3 * voxels(grid_for(shape)) <= 4 * voxels(oversampled_grid(shape));
  }

 private:
  static Shape grid_for(const Shape& shape) {
    Shape grid{};
    for (int axis = 0; axis < 3; ++axis) grid[axis] = shape[axis] == 1 ? 1 : 2 * length_for(shape[axis])->half();
    return grid;
  }

  void to_grids(const Complex* images, Index channels) override {
    for (int axis = 0; axis < axes_; ++axis) transform(axis, const_cast<Complex*>(images), channels, true);
  }

  void to_images(Complex* images, Index channels) override {
    for (int axis = axes_ - 1; axis >= 0; --axis) transform(axis, images, channels, false);
  }

  void transform(int axis, Complex* images, Index channels, bool forward) {
    // The results take turns in the two arrays, so that the last is in the grids.
    const auto after = [&](int done) { return (axes_ - done) % 2 == 1 ? grids_.data() : half_.data(); };
    Pass pass{axis == 0 ? images : after(axis - 1),
              after(axis),
              static_cast<int>(shape_[axis]),
              1,
              channels,
              twiddles_[axis].data(),
              corrections()};
    for (int other = 0; other < 3; ++other) {
      if (other < axis) pass.inner *= grid_[other];
      if (other > axis) pass.outer *= shape_[other];
      pass.shape[other] = static_cast<int>(shape_[other]);
    }
    const Length& own = *length_for(shape_[axis]);
    const Kernels& kernels = axis == 0 ? own.contiguous : own.strided;
    launch(forward ? kernels.forward : kernels.back, ceil_div(pass.inner * pass.outer, kernels.lines),
           kernels.lines * own.threads, kernels.shared_bytes, stream_of(device_), pass);
  }

  int axes_;
  Buffer<Complex> half_;
  Triple<Buffer<Complex>> twiddles_;
};

[[maybe_unused]] const bool added =
    add_variants<Nufft>({{"pruned", construct<Nufft, PrunedNufft>, PrunedNufft::supports}});

}  // namespace
}  // namespace mrirecon::cuda
