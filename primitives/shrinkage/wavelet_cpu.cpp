#include <algorithm>

#include "primitives/core/simd.hpp"
#include "primitives/shrinkage/haar.hpp"

namespace mrirecon {
namespace {

struct ByRows {
  template <int Axes>
  static void run(Device& /*device*/, const shrinkage::HaarPass<Axes>& pass, Index batch) {
    const Shape& shape = pass.shape;
    const Index rows = shape.y * shape.z;
#pragma omp parallel for if (voxels(shape) * batch > 4096)
    for (Index row = 0; row < batch * rows; ++row) {
      simd::dispatch([&]<int Lanes> {
        // A copy cannot be changed by the stores, so all that the row shares is computed once.
        const shrinkage::HaarPass<Axes> own = pass;
        const Index width = own.shape.x;
        const Index y = row % own.shape.y;
        const Index z = row % rows / own.shape.y;
        const Index item = row / rows;
        const float threshold = own.thresholds[item];
        Complex* out = own.out + row * width;
        const auto inside = [](const Complex* from, Index x) { return simd::load_split<Lanes>(from + x); };
        const auto at_edge = [width](const Complex* from, Index x) {
          Complex wrapped[Lanes];
          x = wrap(x, width);
          if (x + Lanes > width) copy_periodic(from, width, x, wrapped);
          return simd::load_split<Lanes>(x + Lanes > width ? wrapped : from + x);
        };
        for (Index x = 0; x < width; x += Lanes) {
          for (; x >= own.spacing.x && x + own.spacing.x + Lanes < width; x += Lanes)
            simd::store_joined<Lanes>(out + x, own.at({x, y, z}, item, threshold, inside));
          simd::store_some<Lanes>(out + x, width - x, own.at({x, y, z}, item, threshold, at_edge));
        }
      });
    }
  }

  [[gnu::noinline]] static void copy_periodic(const Complex* row, Index length, Index x, std::span<Complex> to) {
    for (Complex& value : to) {
      value = row[x];
      x = wrap(x + 1, length);
    }
  }
};

}  // namespace

std::unique_ptr<WaveletShrinkage> plan_wavelet_shrinkage(Device& device, const WaveletShrinkage::Spec& spec) {
  return select<WaveletShrinkage>(device, spec, {{"rows", construct<WaveletShrinkage, shrinkage::Haar<ByRows>>}});
}

Footprint wavelet_footprint(Device& device, const WaveletShrinkage::Spec& spec) {
  return outline_of<WaveletShrinkage>(device, spec, {{"rows", construct<WaveletShrinkage, shrinkage::Haar<ByRows>>}});
}

}  // namespace mrirecon
