#include "primitives/core/for_each.hpp"
#include "primitives/exact_sum/exact_sum.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/encoding/density.hpp"
#include "recon/encoding/fourier.hpp"
#include "recon/encoding/fourier_bodies.hpp"

namespace mrirecon {
namespace {

/// What is common to the ways of computing the non-uniform sums.
class NonuniformFourier : public Fourier {
 public:
  NonuniformFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, VoxelBasis basis)
      : Fourier(device, std::move(given), channels),
        device_(device),
        kernel_weights_(to_device(
            device, set_weights(device, density_weights(device, sampling().shape, sampling().trajectory()), basis))) {}

  [[nodiscard]] Triple<Coupling> coupling() const override {
    return {Coupling::padded, Coupling::padded, Coupling::padded};
  }

  /// The point-spread function Q reaches twice as far as the image. It is put together from image-sized blocks, so the
  /// adjoint of the data serves, and half of the blocks follow from its Hermitian symmetry.
  void set_kernels(Toeplitz& toeplitz, Index first_kernel, Index terms, const Factors& factors) override {
    const Shape grid = toeplitz.grid();
    const Shape& shape = sampling().shape;
    const int last_axis = shape.z > 1 ? 2 : shape.y > 1 ? 1 : 0;
    const auto points = to_device(device_, sampling().trajectory());
    Buffer<Complex> samples(device_, points.size());
    Buffer<Complex> block(device_, voxels(shape));
    Buffer<Complex> spread(device_, voxels(grid));
    Buffer<float> gains(device_, voxels(grid));
    const auto fft = plan_fft(device_, volume_transform(grid, 1));
    for (Index term = 0; term < terms; ++term) {
      const float* own = factors ? factors(term) : nullptr;
      spread.zero();
      for (int side = 0; side < 1 << last_axis; ++side) {
        const Shape first{(side & 1) != 0 ? -shape.x : 0, (side & 2) != 0 ? -shape.y : 0, 0};
        const Shape shift{first.x + shape.x / 2, first.y + shape.y / 2, shape.z / 2};
        for_each(device_, points.size(), 1,
                 encoding::ShiftedWeights{points.data(), kernel_weights_.data(), shift, samples.data()});
        if (own != nullptr) for_each(device_, points.size(), 1, vector::Weigh{samples.data(), own});
        adjoint(samples.data(), block.data(), 1);
        for_each(device_, shape, 1, encoding::PlaceSpread{block.data(), first, shape, grid, last_axis, spread.data()});
      }
      fft->execute(spread.data(), Direction::forward);
      for_each(device_, voxels(grid), 1, vector::RealPart{spread.data(), gains.data()});
      toeplitz.set_kernel(first_kernel + term, gains.data());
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
        nufft_(device, sampling().shape, sampling().trajectory(), settings.accuracy, run(),
               settings.method == FourierMethod::sparse) {}

  void forward(const Complex* images, Complex* samples, Index channels) override {
    nufft_.forward(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    nufft_.adjoint(samples, images, channels);
  }

 private:
  Nufft nufft_;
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
