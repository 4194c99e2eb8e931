#include "primitives/core/for_each.hpp"
#include "primitives/nufft/nufft.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/encoding/density.hpp"
#include "recon/encoding/fourier.hpp"
#include "recon/encoding/fourier_bodies.hpp"

namespace mrirecon {
namespace {

class NonuniformFourier final : public Fourier {
 public:
  NonuniformFourier(Device& device, std::shared_ptr<const Sampling> given, Index channels, double accuracy)
      : Fourier(std::move(given), channels),
        device_(device),
        nufft_(device, sampling().shape, sampling().trajectory(), accuracy, run()) {
    set_weights(device, density_weights(device, sampling().shape, sampling().trajectory()));
  }

  void forward(const Complex* images, Complex* samples, Index channels) override {
    nufft_.forward(images, samples, channels);
  }
  void adjoint(const Complex* samples, Complex* images, Index channels) override {
    nufft_.adjoint(samples, images, channels);
  }

  [[nodiscard]] Triple<Coupling> coupling() const override {
    return {Coupling::padded, Coupling::padded, Coupling::padded};
  }

  /// The point-spread function reaches twice as far as the image. It is put together from image-sized blocks, so the
  /// NUFFT of the data serves, and half of the blocks follow from its Hermitian symmetry.
  Buffer<float> kernel(const Shape& grid) override {
    const Shape& shape = sampling().shape;
    const int last_axis = shape.z > 1 ? 2 : shape.y > 1 ? 1 : 0;
    const auto points = to_device(device_, sampling().trajectory());
    Buffer<Complex> samples(device_, points.size());
    Buffer<Complex> block(device_, voxels(shape));
    Buffer<Complex> spread(device_, voxels(grid));
    spread.zero();
    for (int side = 0; side < 1 << last_axis; ++side) {
      const Shape first{(side & 1) != 0 ? -shape.x : 0, (side & 2) != 0 ? -shape.y : 0, 0};
      const Shape shift{first.x + shape.x / 2, first.y + shape.y / 2, shape.z / 2};
      for_each(device_, points.size(), 1,
               encoding::ShiftedWeights{points.data(), device_weights(), shift, samples.data()});
      nufft_.adjoint(samples.data(), block.data(), 1);
      for_each(device_, shape, 1, encoding::PlaceSpread{block.data(), first, shape, grid, last_axis, spread.data()});
    }
    plan_fft(device_, volume_transform(grid, 1))->execute(spread.data(), Direction::forward);
    Buffer<float> gains(device_, voxels(grid));
    for_each(device_, voxels(grid), 1, vector::RealPart{spread.data(), gains.data()});
    return gains;
  }

 private:
  Device& device_;
  Nufft nufft_;
};

}  // namespace

std::unique_ptr<Fourier> plan_nonuniform_fourier(Device& device, std::shared_ptr<const Sampling> sampling,
                                                 Index channels, double accuracy) {
  return std::make_unique<NonuniformFourier>(device, std::move(sampling), channels, accuracy);
}

}  // namespace mrirecon
