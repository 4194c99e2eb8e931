#pragma once

#include <functional>

#include "recon/encoding/fourier.hpp"

namespace mrirecon {

/// A = phi F S for a batch of frames that share their coil maps. The inner product of samples is weighted by W, so the
/// adjoint is S^H F^H phi W. Images are on the device, [frame][voxel].
class Encoding {
 public:
  /// `maps` is a device array [channel][voxel] that must outlive this. Without maps only `root_sum_of_squares` works.
  Encoding(Device& device, std::vector<std::shared_ptr<Fourier>> fourier, const Complex* maps, Index channels);

  /// For one frame. The samples are [channel][sample], on the host or the device.
  void forward(Index frame, const Complex* image, Complex* samples);
  void adjoint(Index frame, const Complex* samples, Complex* image);

  /// For every frame.
  Buffer<Complex> adjoint(std::span<const Frame> data);
  /// The coil images F^H W d, combined by the maps: the adjoint over S^H S.
  Buffer<Complex> combine_by_maps(std::span<const Frame> data);
  Buffer<Complex> root_sum_of_squares(std::span<const Frame> data);
  /// With the phase of the adjoint. Unlike `combine_by_maps` it loses no signal where the maps are wrong.
  Buffer<Complex> root_sum_of_squares_with_phase(std::span<const Frame> data);

  /// Builds the kernels that let `normal` run as a convolution. Without them it goes through the samples.
  void embed_toeplitz();
  void normal(const Complex* x, Complex* y);

  [[nodiscard]] const Fourier& fourier(Index frame) const { return *fourier_[frame]; }
  [[nodiscard]] Index frames() const { return std::ssize(fourier_); }

 private:
  /// Calls `step(first, count)` for each run of channels.
  void for_each_run(Index frame, const std::function<void(Index, Index)>& step) const;
  /// These work on one run, between `images_` and `samples_`.
  void encode_run(Index frame, const Complex* image, Index first, Index count);
  void add_run(Index frame, const Complex* weights, Index count, Complex* image);
  void load_run(Index frame, const Complex* samples, Index first, Index count);

  Device& device_;
  std::vector<std::shared_ptr<Fourier>> fourier_;
  const Complex* maps_;
  Index channels_;
  Shape shape_;
  Index size_;
  Buffer<Complex> images_;
  Buffer<Complex> samples_;
  std::unique_ptr<Toeplitz> toeplitz_;
};

}  // namespace mrirecon
