#pragma once

#include <functional>

#include "primitives/toeplitz/toeplitz.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/imaging/options.hpp"

namespace mrirecon {

struct FourierSettings {
  double accuracy;
  FourierMethod method = FourierMethod::automatic;
  VoxelBasis basis = VoxelBasis::point;

  bool operator==(const FourierSettings&) const = default;
};

/// The Fourier part F of the signal model for one sampling, with its density weights W and the transform phi of
/// the voxel basis. Arrays are on the device,
/// channel after channel, with at most `run()` channels at a time.
class Fourier : public Plan {
 public:
  virtual void forward(const Complex* images, Complex* samples, Index channels) = 0;
  virtual void adjoint(const Complex* samples, Complex* images, Index channels) = 0;

  /// A real factor for each sample, on the device, by term.
  using Factors = std::function<const float*(Index term)>;

  /// F^H phi W phi F is a convolution, also with factors that depend on the samples' times. These give how it couples
  /// each axis, and set its kernels from number `first` on.
  [[nodiscard]] virtual Triple<Coupling> coupling() const = 0;
  virtual void set_kernels(Toeplitz& toeplitz, Index first, Index terms, const Factors& factors) = 0;

  [[nodiscard]] const Sampling& sampling() const { return *sampling_; }
  [[nodiscard]] const std::shared_ptr<const Sampling>& shared_sampling() const { return sampling_; }
  [[nodiscard]] Index run() const { return run_; }
  /// The share of the grid's bandwidth that each sample stands for, so F^H W F is about 1 wherever k-space is covered.
  [[nodiscard]] const std::vector<float>& weights() const { return weights_; }
  /// On the device: phi, which is null for points, and phi W.
  [[nodiscard]] const float* basis() const { return basis_.data(); }
  [[nodiscard]] const float* adjoint_weights() const { return adjoint_weights_.data(); }

  [[nodiscard]] const float* times_s() const { return times_.data(); }

  static Index channels_at_once(const Shape& shape, Index samples, Index channels);

 protected:
  Fourier(Device& device, std::shared_ptr<const Sampling> sampling, Index channels);
  /// Returns phi W phi.
  Buffer<float> set_weights(Device& device, std::vector<float> given, VoxelBasis basis);

 private:
  std::shared_ptr<const Sampling> sampling_;
  Index run_;
  std::vector<float> weights_;
  Buffer<float> basis_;
  Buffer<float> adjoint_weights_;
  Buffer<float> times_;
};

std::unique_ptr<Fourier> plan_cartesian_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                Index channels, const FourierSettings& settings);
std::unique_ptr<Fourier> plan_nonuniform_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings);

/// Plans transforms, and keeps those of the last request: slices and contrasts mostly repeat their sampling.
class FourierPlanner {
 public:
  FourierPlanner(Device& device, const FourierSettings& settings) : device_(device), settings_(settings) {}

  /// One for each frame. Frames with the same sampling get the same object.
  std::vector<std::shared_ptr<Fourier>> plan(std::span<const Frame> frames);

  /// Takes over what an earlier planner on the same device keeps, if it was planned alike.
  void inherit(FourierPlanner& earlier) {
    if (earlier.settings_ == settings_) kept_ = std::move(earlier.kept_);
    earlier.kept_.clear();
  }

 private:
  Device& device_;
  FourierSettings settings_;
  std::vector<std::shared_ptr<Fourier>> kept_;
};

}  // namespace mrirecon
