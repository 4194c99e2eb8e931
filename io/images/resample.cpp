#include "io/images/resample.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkImage.h>
#include <itkLinearInterpolateImageFunction.h>

#include <algorithm>

#include "io/images/nifti_io.hpp"

namespace mrirecon {
namespace {

using Image = itk::Image<float, 3>;

/// The result uses the values where they are.
Image::Pointer image_of(const Shape& shape, std::span<const float> values, const StoredImage::Affine& affine) {
  Image::SizeType size;
  Image::PointType origin;
  Image::DirectionType axes;
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = shape[axis];
    origin[axis] = affine.origin_mm[axis];
    for (int row = 0; row < 3; ++row) axes(row, axis) = affine.steps_mm[axis][row];
  }
  Image::Pointer image = Image::New();
  image->SetRegions(size);
  image->SetOrigin(origin);
  image->SetDirection(axes);
  image->GetPixelContainer()->SetImportPointer(const_cast<float*>(values.data()), values.size());
  return image;
}

Vector index_of(const Image& image, const Vector& place) {
  Image::PointType point;
  for (int axis = 0; axis < 3; ++axis) point[axis] = place[axis];
  const auto index = image.TransformPhysicalPointToContinuousIndex<double>(point);
  return {index[0], index[1], index[2]};
}

}  // namespace

Resampled resample(const StoredImage& image, Index frame, const Geometry& grid, const std::string& name) {
  Image::Pointer held;
  with_itk_errors("read", name, [&] { held = image_of(image.shape, image.frame(frame), image.affine.value()); });
  const auto interpolator = itk::LinearInterpolateImageFunction<Image>::New();
  interpolator->SetInputImage(held);
  const Image::SizeType size = held->GetLargestPossibleRegion().GetSize();
  const Vector first = index_of(*held, grid.position_of({0, 0, 0}));
  Triple<Vector> steps{};
  Shape taps{};
  for (int axis = 0; axis < 3; ++axis) {
    Shape next{};
    next[axis] = 1;
    steps[axis] = step(index_of(*held, grid.position_of(next)), -1, first);
    const double spanned = distance(steps[axis], {});
    if (!std::isfinite(spanned + dot(first, first))) throw Error("the geometry of {} is not finite", name);
    taps[axis] = std::llround(std::clamp(spanned, 1.0, 8.0));
  }
  std::vector<float> values(voxels(grid.matrix));
  std::vector<std::uint8_t> is_covered(values.size());
#pragma omp parallel for
  for (Index voxel = 0; voxel < std::ssize(values); ++voxel) {
    double sum = 0;
    bool any_inside = false;
    for (Index tap = 0; tap < voxels(taps); ++tap) {
      Vector at = first;
      for (int axis = 0; axis < 3; ++axis) {
        const double within =
            (static_cast<double>(position_in(taps, tap)[axis]) + 0.5) / static_cast<double>(taps[axis]) - 0.5;
        at = step(at, static_cast<double>(position_in(grid.matrix, voxel)[axis]) + within, steps[axis]);
      }
      itk::ContinuousIndex<double, 3> index;
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        index[axis] = std::clamp(at[axis], 0.0, static_cast<double>(size[axis] - 1));
        // Rounding in the geometry must not mix in a neighbour, which may be NaN.
        if (const double nearest = std::round(index[axis]); std::abs(index[axis] - nearest) < 2e-4)
          index[axis] = nearest;
        inside = inside && std::abs(index[axis] - at[axis]) <= 0.501;
      }
      any_inside = any_inside || inside;
      sum += interpolator->EvaluateAtContinuousIndex(index);
    }
    is_covered[voxel] = any_inside ? 1 : 0;
    values[voxel] = static_cast<float>(sum / static_cast<double>(voxels(taps)));
  }
  return {std::move(values), std::move(is_covered)};
}

}  // namespace mrirecon
