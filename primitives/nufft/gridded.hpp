#pragma once

#include "primitives/core/buffer.hpp"
#include "primitives/nufft/nufft.hpp"

namespace mrirecon {

/// The variants that hold whole grids for a run of channels, and leave the samples to a Gridder.
class GriddedNufft : public Nufft {
 public:
  void move_points(std::span<const KPoint> points) final;
  void forward(const Complex* images, Complex* samples, Index channels) final;
  void adjoint(const Complex* samples, Complex* images, Index channels) final;

 protected:
  GriddedNufft(Device& device, const Spec& spec, const Shape& grid);
  static Footprint base_footprint(Device& device, const Spec& spec, const Shape& grid);

  /// Corrects, pads and transforms images into `grids_`. The adjoint may overwrite those.
  virtual void to_grids(const Complex* images, Index channels) = 0;
  virtual void to_images(Complex* images, Index channels) = 0;

  [[nodiscard]] Triple<const float*> corrections() const {
    return {corrections_.x.data(), corrections_.y.data(), corrections_.z.data()};
  }

  Device& device_;
  Shape shape_;
  Shape grid_;
  /// The channels that the grids hold.
  Index run_;
  Buffer<Complex> grids_;

 private:
  Window window_;
  bool stored_;
  Index samples_ = 0;
  std::unique_ptr<Gridder> gridder_;
  Triple<Buffer<float>> corrections_;
};

}  // namespace mrirecon
