#pragma once

#include <functional>

#include "primitives/algebra/resource.hpp"
#include "primitives/fft/coupling.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/operators/fourier_settings.hpp"

namespace mrirecon {

/// The Fourier transform F from images to one sampling, with its density weights W and the transform phi of the voxel
/// basis. Arrays are on the device, channel after channel. All but the const functions need it to be prepared.
class Fourier : public Resource {
 public:
  /// These leave out W and phi, and take at most `channels_at_once()` channels.
  virtual void forward(const Complex* images, Complex* samples, Index channels) = 0;
  virtual void adjoint(const Complex* samples, Complex* images, Index channels) = 0;
  /// The work of either for one channel, in seconds of one core.
  [[nodiscard]] virtual double seconds() const = 0;

  /// F^H phi W phi F is a convolution, also with a real factor for each sample that depends on its time. This says how
  /// it couples each axis.
  [[nodiscard]] virtual Triple<Coupling> coupling() const = 0;

  /// Gives the kernel for a device array of factors, or for null. It is on the device, and lasts until the next call.
  using KernelMaker = std::function<const float*(const float* factors)>;
  virtual KernelMaker kernel_maker(const Shape& grid) = 0;
  /// What the maker takes, and the work of each kernel.
  [[nodiscard]] virtual Footprint kernel_footprint(const Shape& grid) const = 0;

  /// Takes another trajectory of the same shape, and keeps the grids, their plans and any kernel maker.
  virtual void resample(const std::shared_ptr<const Sampling>& sampling);
  /// What that takes for a while, beside what is held.
  [[nodiscard]] virtual Footprint resampling_footprint() const { return {}; }

  /// The share of the grid's bandwidth that each sample stands for, so F^H W F is about 1 wherever k-space is covered.
  virtual const std::vector<float>& weights() = 0;

  /// On the device: W, its square root, phi, which is null for points, and the samples' times.
  [[nodiscard]] const float* device_weights() const { return weights_.data(); }
  [[nodiscard]] const float* root_weights() const { return roots_.data(); }
  [[nodiscard]] const float* basis() const { return basis_.data(); }
  [[nodiscard]] const float* times_s() const { return times_.data(); }

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Sampling& sampling() const { return *sampling_; }
  [[nodiscard]] const FourierSettings& settings() const { return settings_; }
  [[nodiscard]] Index channels_at_once() const { return channels_at_once_; }

 protected:
  Fourier(Device& device, std::shared_ptr<const Sampling> sampling, Index channels, const FourierSettings& settings);

  /// Takes W, and makes the other arrays that go with the samples.
  void set_weights(Buffer<float> weights);
  /// What those take, beside W.
  [[nodiscard]] Footprint weights_footprint() const;
  /// phi for each sample. It is empty for points.
  [[nodiscard]] std::vector<float> basis_on_host() const;

  Device& device_;
  std::shared_ptr<const Sampling> sampling_;

 private:
  FourierSettings settings_;
  Index channels_at_once_;
  Buffer<float> weights_;
  Buffer<float> roots_;
  Buffer<float> basis_;
  Buffer<float> times_;
};

/// These allocate nothing on the device.
std::shared_ptr<Fourier> make_cartesian_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                Index channels, const FourierSettings& settings);
std::shared_ptr<Fourier> make_nonuniform_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings);

/// As the last, but a whole stack of equal planes is taken plane by plane. That one cannot be resampled.
std::shared_ptr<Fourier> make_trajectory_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings);

/// Makes transforms, and keeps those of the last request: slices, contrasts and scans mostly repeat their sampling.
class FourierPlanner {
 public:
  explicit FourierPlanner(Device& device, const FourierSettings& settings = {})
      : device_(device), settings_(settings) {}

  /// Drops what was made under other settings.
  void configure(const FourierSettings& settings);
  [[nodiscard]] const FourierSettings& settings() const { return settings_; }

  /// One for each frame. Frames with the same sampling get the same object.
  std::vector<std::shared_ptr<Fourier>> plan(std::span<const Frame> frames);
  /// That of a frame of the last request, or of one of its shots.
  std::shared_ptr<Fourier> transform_of(const Frame& frame);

  /// What the kept transforms hold once they are prepared.
  [[nodiscard]] Footprint footprint() const;

 private:
  Device& device_;
  FourierSettings settings_;
  Index channels_ = 0;
  std::vector<std::shared_ptr<Fourier>> kept_;
};

}  // namespace mrirecon
