#pragma once

#include <span>

#include "primitives/core/complex.hpp"
#include "primitives/core/selector.hpp"
#include "primitives/core/shape.hpp"
#include "primitives/nufft/window.hpp"

namespace mrirecon {

/// Convolution with a window, between scattered samples and a periodic grid on which k lies at cell k * extent.
/// An axis of extent 1 takes no part. Arrays are on the device: [channel][sample] and [channel][cell].
class Gridder : public Plan {
 public:
  struct Spec {
    /// Each extent is 1, or even and at least twice the widest window.
    Shape grid;
    /// On the host, and read only while planning.
    std::span<const KPoint> points;
    Window window;
    /// Whether to store the windows as a sparse matrix, rather than compute them each time.
    bool stored = false;
    /// For a footprint, the number of points takes their place.
    Index count = std::ssize(points);

    [[nodiscard]] Problem problem() const { return {grid.z > 1 ? "3D" : "2D", static_cast<double>(count)}; }
  };
  static constexpr const char* primitive_name = "gridding";

  /// Overwrites the grids.
  virtual void spread(const Complex* samples, Complex* grids, Index channels) = 0;
  /// The adjoint of `spread`.
  virtual void interpolate(const Complex* grids, Complex* samples, Index channels) = 0;
};

std::unique_ptr<Gridder> plan_gridder(Device& device, const Gridder::Spec& spec);
Footprint gridder_footprint(Device& device, const Gridder::Spec& spec);

inline bool computes_windows(const Gridder::Spec& spec) { return !spec.stored; }

/// The grid, oversampled at least twice, for an image of this shape.
inline Shape oversampled_grid(const Shape& shape) {
  Shape grid{};
  for (int axis = 0; axis < 3; ++axis) {
    const Index half = shape[axis] < Window::max_width ? Window::max_width : shape[axis];
    grid[axis] = shape[axis] == 1 ? 1 : 2 * next_smooth(half);
  }
  return grid;
}

}  // namespace mrirecon
