#include "primitives/nufft/nufft.hpp"

#include <algorithm>

#include "primitives/core/for_each.hpp"
#include "primitives/nufft/nufft_bodies.hpp"

namespace mrirecon {
namespace {

/// The most cells to hold at once, unless one grid is larger.
constexpr Index grid_elements = Index{1} << 27;

nufft::Placement placement(const Shape& shape, const Shape& grid, const Triple<Buffer<float>>& correction) {
  return {shape, grid, {correction.x.data(), correction.y.data(), correction.z.data()}};
}

}  // namespace

Nufft::Nufft(Device& device, const Shape& shape, std::span<const KPoint> points, double accuracy, Index channels,
             bool stored)
    : device_(device),
      shape_(shape),
      grid_(oversampled_grid(shape)),
      window_(Window::for_accuracy(accuracy)),
      stored_(stored),
      run_(channels_at_once(shape, std::min(channels, device.choices().channel_batch))) {
  move_points(points);
  single_fft_ = plan_fft(device, volume_transform(grid_, 1));
  if (run_ > 1) run_fft_ = plan_fft(device, volume_transform(grid_, run_));
  grids_ = Buffer<Complex>(device, run_ * voxels(grid_));
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<float> gains(shape[axis], 1);
    const Index centre = shape[axis] / 2;
    for (Index n = 0; grid_[axis] > 1 && n <= centre; ++n) {
      gains[centre - n] =
          static_cast<float>(1 / window_.transform(static_cast<double>(n) / static_cast<double>(grid_[axis])));
      if (centre + n < shape[axis]) gains[centre + n] = gains[centre - n];
    }
    correction_[axis] = to_device(device, gains);
  }
}

void Nufft::move_points(std::span<const KPoint> points) {
  gridder_ = plan_gridder(device_, {grid_, points, window_, stored_});
  samples_ = std::ssize(points);
}

Index Nufft::channels_at_once(const Shape& shape, Index channels) {
  return std::clamp<Index>(grid_elements / voxels(oversampled_grid(shape)), 1, channels);
}

void Nufft::transform(Index channels, Direction direction) {
  if (run_fft_ && channels == run_) return run_fft_->execute(grids_.data(), direction);
  for (Index channel = 0; channel < channels; ++channel) {
    single_fft_->execute(grids_.data() + channel * voxels(grid_), direction);
  }
}

void Nufft::forward(const Complex* images, Complex* samples, Index channels) {
  for (Index first = 0; first < channels; first += run_) {
    const Index count = std::min(run_, channels - first);
    device_.zero(grids_.data(), count * voxels(grid_) * sizeof(Complex));
    for_each(
        device_, shape_, count,
        nufft::CorrectAndPad{placement(shape_, grid_, correction_), images + first * voxels(shape_), grids_.data()});
    transform(count, Direction::forward);
    gridder_->interpolate(grids_.data(), samples + first * samples_, count);
  }
}

void Nufft::adjoint(const Complex* samples, Complex* images, Index channels) {
  for (Index first = 0; first < channels; first += run_) {
    const Index count = std::min(run_, channels - first);
    gridder_->spread(samples + first * samples_, grids_.data(), count);
    transform(count, Direction::inverse);
    for_each(
        device_, shape_, count,
        nufft::CropAndCorrect{placement(shape_, grid_, correction_), grids_.data(), images + first * voxels(shape_)});
  }
}

}  // namespace mrirecon
