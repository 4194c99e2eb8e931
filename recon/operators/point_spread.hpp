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
  /// For one channel.
  using Adjoint = std::function<void(const Complex* samples, Complex* image)>;

  PointSpread(Device& device, const Shape& shape, const Shape& grid);

  /// On the device, until the next call. Each sample counts with its weight, times its factor unless those are null.
  const float* kernel(const Buffer<KPoint>& points, const float* weights, const float* factors, const Adjoint& adjoint);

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
