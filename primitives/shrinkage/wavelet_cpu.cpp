#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "primitives/core/simd.hpp"
#include "primitives/shrinkage/framelet.hpp"

namespace mrirecon {
namespace {

/// A thread owns a slab of the slowest axis, and so also takes the patches that are centred just outside that.
template <int Axes>
class Slab {
 public:
  void shrink(const Shape& shape, const Complex* in, float threshold, Index first, Index end, Complex* out) {
    width_ = shape.x;
    pitch_ = width_ + 4 + 16;
    rows_.resize(Index{2} * (rows + count) * pitch_);
    const Index height = Axes == 3 ? shape.y : 1;
    const Index depth = shape[Axes - 1];
    std::copy(in + first * height * width_, in + end * height * width_, out + first * height * width_);
    for (Index centre = (first - 1) * height; centre < (end + 1) * height; ++centre) {
      const Index layer = (centre + height) / height - 1;
      const Complex* sources[rows];
      Complex* targets[rows];
      for (int row = 0; row < rows; ++row) {
        const Index own = layer + row / (rows / 3) - 1;
        const Index y = (centre + 2 * height + (Axes == 3 ? row % 3 - 1 : 0)) % height;
        const Index start = ((own + 2 * depth) % depth * height + y) * width_;
        sources[row] = in + start;
        targets[row] = own >= first && own < end ? out + start : nullptr;
      }
      simd::dispatch([&]<int Lanes> { shrink_row<Lanes>(sources, threshold, targets); });
    }
  }

 private:
  static constexpr int count = shrinkage::patch_voxels<Axes>;
  static constexpr int rows = count / 3;

  template <int Lanes>
  void shrink_row(const Complex* const* sources, float threshold, Complex* const* targets) {
    // Each row of scratch has its real parts and then its imaginary parts. The first hold the sources, from x = -2 on,
    // and the others each voxel of the patches, from x = -1 on.
    const Index width = width_;
    const Index pitch = pitch_;
    float* const scratch = rows_.data();
    const auto load = [=](int row, Index x) {
      simd::Complexes<Lanes> value;
      simd::load<Lanes>(value.re, scratch + 2 * row * pitch + x);
      simd::load<Lanes>(value.im, scratch + (2 * row + 1) * pitch + x);
      return value;
    };
    const auto store = [=](int row, Index x, const simd::Complexes<Lanes>& value) {
      simd::store<Lanes>(scratch + 2 * row * pitch + x, value.re);
      simd::store<Lanes>(scratch + (2 * row + 1) * pitch + x, value.im);
    };
    for (int row = 0; row < rows; ++row) {
      for (Index x = 0; x < width; x += Lanes) store(row, x + 2, simd::load_some<Lanes>(sources[row] + x, width - x));
      for (float* part : {scratch + 2 * row * pitch, scratch + (2 * row + 1) * pitch}) {
        part[1] = part[width + 1];
        part[0] = part[width];
        part[width + 2] = part[2];
        part[width + 3] = part[3];
      }
    }
    for (Index x = 0; x < width + 2; x += Lanes) {
      simd::Complexes<Lanes> patch[count];
      MRIRECON_UNROLL
      for (int i = 0; i < count; ++i) patch[i] = load(i / 3, x + i % 3);
      shrinkage::keep_what_is_removed<Axes>(patch, threshold);
      MRIRECON_UNROLL
      for (int i = 0; i < count; ++i) store(rows + i, x, patch[i]);
    }
    for (int row = 0; row < rows; ++row) {
      const int first = rows + 3 * row;
      for (Index x = 0; targets[row] != nullptr && x < width; x += Lanes) {
        const simd::Complexes<Lanes> removed = load(first, x + 2) + load(first + 1, x + 1) + load(first + 2, x);
        simd::store_some<Lanes>(targets[row] + x, width - x,
                                simd::load_some<Lanes>(targets[row] + x, width - x) - removed);
      }
    }
  }

  Index width_ = 0;
  Index pitch_ = 0;
  std::vector<float> rows_;
};

class ByRows final : public WaveletShrinkage {
 public:
  ByRows(Device& /*device*/, const Spec& spec) : shape_(shrinkage::squeezed(spec.shape)), batch_(spec.batch) {}

  void apply(const Complex* in, const Thresholds& thresholds, Complex* out) override {
    shape_.z > 1 ? run<3>(in, thresholds, out) : run<2>(in, thresholds, out);
  }

 private:
  template <int Axes>
  void run(const Complex* in, const Thresholds& thresholds, Complex* out) const {
    constexpr Index thickness = Axes == 3 ? 8 : 20;
    const Index depth = shape_[Axes - 1];
    const Index slabs = ceil_div(depth, thickness);
    in_parallel<Slab<Axes>>(batch_ * slabs, [&](Slab<Axes>& slab, Index i) {
      const Index item = i / slabs;
      const Index first = i % slabs * thickness;
      slab.shrink(shape_, in + item * voxels(shape_), thresholds[item], first, std::min(first + thickness, depth),
                  out + item * voxels(shape_));
    });
  }

  Shape shape_;
  Index batch_;
};

}  // namespace

std::unique_ptr<WaveletShrinkage> plan_wavelet_shrinkage(Device& device, const WaveletShrinkage::Spec& spec) {
  return select<WaveletShrinkage>(device, spec, {{"rows", construct<WaveletShrinkage, ByRows>}});
}

}  // namespace mrirecon
