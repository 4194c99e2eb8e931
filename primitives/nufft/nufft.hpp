#pragma once

#include "primitives/nufft/gridder.hpp"

namespace mrirecon {

/// The non-uniform Fourier transform and its adjoint, to a stated relative error:
///
///     samples[m] = sum over voxels n of  image[n] exp(-2 pi i k[m] . (n - floor(N / 2)))
///
/// Arrays are on the device, channel after channel.
class Nufft : public Plan {
 public:
  struct Spec {
    Shape shape;
    /// On the host, and read only while planning.
    std::span<const KPoint> points;
    double accuracy;
    /// The most to take workspace for. The caller may pass any number at once.
    Index channels = 1;
    /// Whether to keep the interpolation as a sparse matrix.
    bool stored = false;
    /// For a footprint, the number of points takes their place.
    Index count = std::ssize(points);

    [[nodiscard]] Problem problem() const { return {shape.z > 1 ? "3D" : "2D", static_cast<double>(voxels(shape))}; }
  };
  static constexpr const char* primitive_name = "nufft";

  /// The most oversampled grids that a plan for this many channels holds.
  static Index channels_at_once(const Shape& shape, Index channels);

  /// Keeps the grids and their transforms.
  virtual void move_points(std::span<const KPoint> points) = 0;

  virtual void forward(const Complex* images, Complex* samples, Index channels) = 0;
  virtual void adjoint(const Complex* samples, Complex* images, Index channels) = 0;
};

std::unique_ptr<Nufft> plan_nufft(Device& device, const Nufft::Spec& spec);
Footprint nufft_footprint(Device& device, const Nufft::Spec& spec);

}  // namespace mrirecon
