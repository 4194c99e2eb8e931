#include "recon/operators/point_spread.hpp"

#include "primitives/core/for_each.hpp"
#include "primitives/vector/vector_bodies.hpp"
#include "recon/operators/fourier_bodies.hpp"

namespace mrirecon {

PointSpread::PointSpread(Device& device, const Shape& shape, const Shape& grid)
    : device_(device),
      shape_(shape),
      grid_(grid),
      fft_(plan_fft(device, volume_transform(grid, 1))),
      block_(device, voxels(shape)),
      spread_(device, voxels(grid)),
      gains_(device, voxels(grid)) {}

Footprint PointSpread::footprint(Device& device, const Shape& shape, const Shape& grid, Index samples,
                                 double adjoint_seconds) {
  return fft_footprint(device, volume_transform(grid, 1)) + held<Complex>(voxels(shape) + voxels(grid) + samples) +
         held<float>(voxels(grid)) + work_each(15, voxels(grid)) +
         Footprint{.seconds_each = (shape.z > 1 ? 4 : 2) * adjoint_seconds};
}

const float* PointSpread::kernel(const Buffer<KPoint>& points, const float* weights, const Adjoint& adjoint) {
  const int last_axis = shape_.z > 1 ? 2 : shape_.y > 1 ? 1 : 0;
  Buffer<Complex> samples(device_, points.size());
  spread_.zero();
  for (int side = 0; side < 1 << last_axis; ++side) {
    const Shape first{(side & 1) != 0 ? -shape_.x : 0, (side & 2) != 0 ? -shape_.y : 0, 0};
    const Shape shift{first.x + shape_.x / 2, first.y + shape_.y / 2, shape_.z / 2};
    for_each(device_, points.size(), 1, encoding::ShiftedWeights{points.data(), weights, shift, samples.data()});
    adjoint(samples.data(), block_.data());
    for_each(device_, shape_, 1, encoding::PlaceSpread{block_.data(), first, shape_, grid_, last_axis, spread_.data()});
  }
  fft_->execute(spread_.data(), Direction::forward);
  for_each(device_, voxels(grid_), 1, vector::RealPart{spread_.data(), gains_.data()});
  return gains_.data();
}

}  // namespace mrirecon
