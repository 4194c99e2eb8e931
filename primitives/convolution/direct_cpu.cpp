#include <algorithm>

#include "primitives/convolution/variants.hpp"
#include "primitives/core/buffer.hpp"
#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

/// Rows are first copied with margins of zeros, so that the sum has no edge along x. A complex row is copied twice, the
/// second time multiplied by i, which makes a complex tap two real ones.
class DirectOnCpu final : public Convolution {
 public:
  DirectOnCpu(Device& device, const Spec& spec)
      : spec_(spec),
        parts_(spec.parts()),
        width_(parts_ * spec.shape.x),
        pitch_(pitch_for(spec)),
        rows_(device, parts_ * pitch_ * spec.shape.y * spec.shape.z) {
    rows_.zero();
  }

  static Footprint outline(Device& /*device*/, const Spec& spec) {
    return held<float>(spec.parts() * pitch_for(spec) * spec.shape.y * spec.shape.z);
  }

  void apply(const float* in, float* out) override {
    const Index rows = spec_.shape.y * spec_.shape.z;
    const Index margin = parts_ * (spec_.kernel.x - 1 - spec_.kernel.x / 2);
#pragma omp parallel
    {
#pragma omp for
      for (Index row = 0; row < rows; ++row) {
        const float* from = in + row * width_;
        float* to = rows_.data() + parts_ * pitch_ * row + margin;
        std::copy_n(from, width_, to);
        for (Index x = 0; parts_ == 2 && x < width_; x += 2) {
          to[pitch_ + x] = -from[x + 1];
          to[pitch_ + x + 1] = from[x];
        }
      }
#pragma omp for
      for (Index row = 0; row < rows; ++row) {
        simd::dispatch([&]<int Lanes>() {
          for (Index x = 0; x < width_; x += vectors * Lanes)
            sum<Lanes>(row % spec_.shape.y, row / spec_.shape.y, x, out + row * width_);
        });
      }
    }
  }

 private:
  /// Sums in flight, which hide the latency of the additions, and the floats that they span at the widest.
  static constexpr int vectors = 8;
  static constexpr Index stretch = vectors * 16;

  static Index pitch_for(const Spec& spec) {
    return ceil_div(spec.parts() * spec.shape.x, stretch) * stretch + spec.parts() * (spec.kernel.x - 1);
  }

  template <int Lanes>
  void sum(Index y, Index z, Index x, float* out) const {
    const Shape& shape = spec_.shape;
    const Shape kernel = spec_.kernel;
    simd::Floats<Lanes> sums[vectors] = {};
    for (Index jz = 0; jz < kernel.z; ++jz) {
      for (Index jy = 0; jy < kernel.y; ++jy) {
        const Shape from{0, y + kernel.y / 2 - jy, z + kernel.z / 2 - jz};
        if (from.y < 0 || from.y >= shape.y || from.z < 0 || from.z >= shape.z) continue;
        const Complex* taps = spec_.taps.data() + flat_index(kernel, 0, jy, jz);
        for (Index part = 0; part < parts_; ++part) {
          const float* row = rows_.data() + (parts_ * (from.y + shape.y * from.z) + part) * pitch_ + x;
          for (Index jx = kernel.x - 1; jx >= 0; --jx, row += parts_) {
            const float tap = part == 0 ? taps[jx].re : taps[jx].im;
#pragma GCC unroll 8
            for (int i = 0; i < vectors; ++i) {
              simd::Floats<Lanes> values;
              simd::load<Lanes>(values, row + i * Lanes);
              sums[i] += values * tap;
            }
          }
        }
      }
    }
    float result[vectors * Lanes];
#pragma GCC unroll 8
    for (int i = 0; i < vectors; ++i) simd::store<Lanes>(result + i * Lanes, sums[i]);
    std::copy_n(result, std::min<Index>(vectors * Lanes, width_ - x), out + x);
  }

  Spec spec_;
  Index parts_;
  /// In floats.
  Index width_;
  Index pitch_;
  Buffer<float> rows_;
};

}  // namespace

Variant<Convolution> direct_convolution_on_cpu() {
  return {"direct", construct<Convolution, DirectOnCpu>, nullptr, suits_direct_convolution};
}

}  // namespace mrirecon
