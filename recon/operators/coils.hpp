#pragma once

#include <functional>

#include "recon/operators/fourier.hpp"

namespace mrirecon {

class OffResonance;

/// A = phi F S for a batch of frames that share their coil maps. The inner product of samples is weighted by W, so the
/// adjoint is S^H F^H phi W. Images are on the device, [frame][set][voxel]: each set of maps has an image, and a coil
/// sees their sum.
class Encoding {
 public:
  /// `maps` is a device array [set][channel][voxel] that must outlive this, as must the field if there is one.
  Encoding(Device& device, std::vector<std::shared_ptr<Fourier>> fourier, const Complex* maps, Index channels,
           Index sets = 1, OffResonance* field = nullptr);

  /// For one frame. The samples are [channel][sample], on the host or the device.
  void forward(Index frame, const Complex* image, Complex* samples);
  void adjoint(Index frame, const Complex* samples, Complex* image);

  /// For every frame.
  Buffer<Complex> adjoint(std::span<const Frame> data);

  /// Builds the kernels that let `normal` run as a convolution. Without them, or with several sets, it goes through the
  /// samples.
  void embed_toeplitz();
  void drop_toeplitz();
  /// What the field's terms add to the memory of a Toeplitz form.
  [[nodiscard]] double field_toeplitz_bytes() const;
  /// Whether `normal` approximates the field in a way that can make it indefinite.
  [[nodiscard]] bool may_be_indefinite() const { return toeplitz_ && field_ != nullptr; }
  void normal(const Complex* x, Complex* y);
  void normal_through_samples(const Complex* x, Complex* y);

  [[nodiscard]] const Fourier& fourier(Index frame) const { return *fourier_[frame]; }
  [[nodiscard]] Index frames() const { return std::ssize(fourier_); }
  /// The elements of one frame's images.
  [[nodiscard]] Index unknowns() const { return sets_ * size_; }

 private:
  /// Calls `step(first, count)` for each run of channels.
  void for_each_run(Index frame, const std::function<void(Index, Index)>& step) const;
  [[nodiscard]] bool shares_kernels() const;
  /// These work on one run, between `images_` and `samples_`.
  void encode_run(Index frame, const Complex* image, Index first, Index count);
  void add_run(Index frame, Index first, Index count, Complex* image);

  Device& device_;
  std::vector<std::shared_ptr<Fourier>> fourier_;
  const Complex* maps_;
  Index channels_;
  Index sets_;
  OffResonance* field_;
  Shape shape_;
  Index size_;
  Buffer<Complex> images_;
  Buffer<Complex> samples_;
  std::unique_ptr<Toeplitz> toeplitz_;
  Buffer<Complex> phases_;
};

}  // namespace mrirecon
