#include "primitives/nufft/gridded.hpp"

#include <algorithm>

namespace mrirecon {

GriddedNufft::GriddedNufft(Device& device, const Spec& spec, const Shape& grid)
    : device_(device),
      shape_(spec.shape),
      grid_(grid),
      run_(channels_at_once(shape_, spec.channels)),
      window_(Window::for_accuracy(spec.accuracy)),
      stored_(spec.stored) {
  move_points(spec.points);
  grids_ = Buffer<Complex>(device, run_ * voxels(grid_));
  for (int axis = 0; axis < 3; ++axis)
    corrections_[axis] = to_device(device, window_.corrections(shape_[axis], grid[axis]));
}

Footprint GriddedNufft::base_footprint(Device& device, const Spec& spec, const Shape& grid) {
  return gridder_footprint(device, {grid, {}, Window::for_accuracy(spec.accuracy), spec.stored, spec.count}) +
         held<Complex>(channels_at_once(spec.shape, spec.channels) * voxels(grid)) +
         held<float>(spec.shape.x + spec.shape.y + spec.shape.z);
}

void GriddedNufft::move_points(std::span<const KPoint> points) {
  gridder_ = plan_gridder(device_, {grid_, points, window_, stored_});
  samples_ = std::ssize(points);
}

void GriddedNufft::forward(const Complex* images, Complex* samples, Index channels) {
  for (Index first = 0; first < channels; first += run_) {
    const Index count = std::min(run_, channels - first);
    to_grids(images + first * voxels(shape_), count);
    gridder_->interpolate(grids_.data(), samples + first * samples_, count);
  }
}

void GriddedNufft::adjoint(const Complex* samples, Complex* images, Index channels) {
  for (Index first = 0; first < channels; first += run_) {
    const Index count = std::min(run_, channels - first);
    gridder_->spread(samples + first * samples_, grids_.data(), count);
    to_images(images + first * voxels(shape_), count);
  }
}

}  // namespace mrirecon
