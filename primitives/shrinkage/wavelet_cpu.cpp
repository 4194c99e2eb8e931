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
        const auto read = [&](const Complex* from, Index x) {
          Complex wrapped[Lanes];
          if (x + Lanes > shape.x) copy_periodic(from, shape.x, x, wrapped);
          return simd::load_split<Lanes>(x + Lanes > shape.x ? wrapped : from + x);
        };
        for (Index x = 0; x < shape.x; x += Lanes) {
          Complex values[Lanes];
          simd::store_joined<Lanes>(values, pass.at({x, row % shape.y, row % rows / shape.y}, row / rows, read));
          std::copy_n(values, std::min<Index>(Lanes, shape.x - x), pass.out + row * shape.x + x);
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
