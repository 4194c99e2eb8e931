#include "primitives/exact_sum/exact_sum.hpp"
#include "primitives/nufft/nufft.hpp"
#include "recon/operators/density.hpp"
#include "recon/operators/fourier.hpp"
#include "recon/operators/point_spread.hpp"

namespace mrirecon {
namespace {

std::vector<float> weights_of(Device& device, const Sampling& sampling) {
  return sampling.weights.empty() ? density_weights(device, sampling.shape, sampling.trajectory()) : sampling.weights;
}

/// What is common to the ways of computing the non-uniform sums.
class NonuniformFourier : public Fourier {
 public:
  NonuniformFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, VoxelBasis basis)
      : Fourier(device, std::move(given), channels),
        device_(device),
        kernel_weights_(set_weights(device, weights_of(device, sampling()), basis)) {}

  [[nodiscard]] Triple<Coupling> coupling() const override {
    return {Coupling::padded, Coupling::padded, Coupling::padded};
  }

  void set_kernels(Toeplitz& toeplitz, Index first, Index terms, const Factors& factors) override {
    const auto points = to_device(device_, sampling().trajectory());
    const auto one_channel = [this](const Complex* samples, Complex* image) { adjoint(samples, image, 1); };
    PointSpread spread(device_, sampling().shape, toeplitz.grid());
    for (Index term = 0; term < terms; ++term) {
      toeplitz.set_kernel(
          first + term, spread.kernel(points, kernel_weights_.data(), factors ? factors(term) : nullptr, one_channel));
    }
  }

 private:
  Device& device_;
  Buffer<float> kernel_weights_;
};

class GriddedFourier final : public NonuniformFourier {
 public:
  GriddedFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, const FourierSettings& settings)
      : NonuniformFourier(device, std::move(given), channels, settings.basis),
        nufft_(plan_nufft(device, {sampling().shape, sampling().trajectory(), settings.accuracy, run(),
                                   settings.method == FourierMethod::sparse})) {}

  void forward(const Complex* images, Complex* samples, Index channels) override {
    nufft_->forward(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    nufft_->adjoint(samples, images, channels);
  }

 private:
  std::unique_ptr<Nufft> nufft_;
};

class ExactFourier final : public NonuniformFourier {
 public:
  ExactFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, VoxelBasis basis)
      : NonuniformFourier(device, std::move(given), channels, basis),
        device_(device),
        adjoint_(plan(Direction::inverse)) {}

  /// Planned on first use: a reconstruction through Q never goes forward.
  void forward(const Complex* images, Complex* samples, Index channels) override {
    if (!forward_) forward_ = plan(Direction::forward);
    forward_->apply(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    adjoint_->apply(samples, images, channels);
  }

 private:
  std::unique_ptr<ExactSum> plan(Direction direction) {
    return plan_exact_sum(device_, {sampling().shape, sampling().trajectory(), direction});
  }

  Device& device_;
  std::unique_ptr<ExactSum> adjoint_;
  std::unique_ptr<ExactSum> forward_;
};

}  // namespace

std::unique_ptr<Fourier> plan_nonuniform_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, const FourierSettings& settings) {
  if (settings.method == FourierMethod::exact)
    return std::make_unique<ExactFourier>(device, std::move(sampling), channels, settings.basis);
  return std::make_unique<GriddedFourier>(device, std::move(sampling), channels, settings);
}

}  // namespace mrirecon
