#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/nufft/gridder.hpp"

namespace mrirecon {

/// The non-uniform Fourier transform and its adjoint, to a stated relative error:
///
///     samples[m] = sum over voxels n of  image[n] exp(-2 pi i k[m] . (n - floor(N / 2)))
///
/// It is written once, over the gridding and FFT twins. Arrays are on the device, channel after channel.
class Nufft {
 public:
  /// `channels` is how many the caller usually passes at once; any other number works too. `stored` keeps the
  /// interpolation as a sparse matrix.
  Nufft(Device& device, const Shape& shape, std::span<const KPoint> points, double accuracy, Index channels,
        bool stored = false);

  /// How many oversampled grids a plan for this many channels holds.
  static Index channels_at_once(const Shape& shape, Index channels);

  /// Keeps the grids and their transforms.
  void move_points(std::span<const KPoint> points);

  void forward(const Complex* images, Complex* samples, Index channels);
  void adjoint(const Complex* samples, Complex* images, Index channels);

 private:
  void transform(Index channels, Direction direction);

  Device& device_;
  Shape shape_;
  Shape grid_;
  Window window_;
  bool stored_;
  Index samples_ = 0;
  /// The channels that the grids hold.
  Index run_;
  std::unique_ptr<Gridder> gridder_;
  std::unique_ptr<Fft> run_fft_;
  std::unique_ptr<Fft> single_fft_;
  Triple<Buffer<float>> correction_;
  Buffer<Complex> grids_;
};

}  // namespace mrirecon
