#pragma once

#include <functional>

#include "primitives/core/buffer.hpp"
#include "primitives/fft/fft.hpp"

namespace mrirecon {

/// Makes Toeplitz kernels of trajectories. The point-spread function Q reaches twice as far as the image. It is put
/// together from image-sized blocks, so the adjoint of the data serves, and half of the blocks follow from its
/// Hermitian symmetry.
class PointSpread {
 public:
  /// Takes one channel, and may change its samples.
  using Adjoint = std::function<void(Complex* samples, Complex* image)>;

  PointSpread(Device& device, const Shape& shape, const Shape& grid);

  /// What it holds, and the work of each kernel, given that of one adjoint.
  static Footprint footprint(Device& device, const Shape& shape, const Shape& grid, Index samples,
                             double adjoint_seconds);

  /// The kernel for samples with these weights. It is on the device, and lasts until the next call.
  const float* kernel(const Buffer<KPoint>& points, const float* weights, const Adjoint& adjoint);

 private:
  Device& device_;
  Shape shape_;
  Shape grid_;
  std::unique_ptr<Fft> fft_;
  Buffer<Complex> block_;
  Buffer<Complex> spread_;
  Buffer<float> gains_;
};

}  // namespace mrirecon
