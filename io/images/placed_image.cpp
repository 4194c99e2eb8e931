#include "io/images/placed_image.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkImage.h>
#include <itkImageFileReader.h>
#include <itkLinearInterpolateImageFunction.h>

#include <algorithm>

#include "io/images/nifti_io.hpp"

namespace mrirecon {
namespace {

using Image = itk::Image<float, 3>;

std::vector<float> resample(const Image::Pointer& image, const Geometry& geometry, const std::string& name) {
  const auto interpolator = itk::LinearInterpolateImageFunction<Image>::New();
  interpolator->SetInputImage(image);
  const Image::SizeType size = image->GetLargestPossibleRegion().GetSize();
  std::vector<float> values(voxels(geometry.matrix));
  Index covered = 0;
#pragma omp parallel for reduction(+ : covered)
  for (Index voxel = 0; voxel < std::ssize(values); ++voxel) {
    const Vector place = geometry.position_of(position_in(geometry.matrix, voxel));
    Image::PointType point;
    for (int axis = 0; axis < 3; ++axis) point[axis] = place[axis];
    itk::ContinuousIndex<double, 3> index;
    covered += image->TransformPhysicalPointToContinuousIndex(point, index) ? 1 : 0;
    // Past its border the image is continued, which adds no edge.
    for (int axis = 0; axis < 3; ++axis)
      index[axis] = std::clamp(index[axis], 0.0, static_cast<double>(size[axis] - 1));
    values[voxel] = static_cast<float>(interpolator->EvaluateAtContinuousIndex(index));
  }
  if (4 * covered < std::ssize(values)) {
    throw Error(
        "{} covers only {}% of the scan's field of view; it must be registered to the scan, with that geometry in its "
        "header",
        name, 100 * covered / std::ssize(values));
  }
  return values;
}

}  // namespace

PlacedImage read_placed_image(const std::filesystem::path& path) {
  const auto io = open_nifti(path);
  if (io->GetNumberOfComponents() != 1 || io->GetImageSizeInPixels() != voxels(shape_of(*io))) {
    throw Error("{} must be one volume of real values", path.string());
  }
  const auto reader = itk::ImageFileReader<Image>::New();
  reader->SetImageIO(io);
  reader->SetFileName(path.string());
  with_itk_errors("read", path, [&] { reader->Update(); });
  const Image::Pointer image = reader->GetOutput();
  // Masked images often hold NaN outside the object.
  std::replace_if(
      image->GetBufferPointer(), image->GetBufferPointer() + io->GetImageSizeInPixels(),
      [](float value) { return !std::isfinite(value); }, 0.0F);
  return [image, name = path.string()](const Geometry& geometry) { return resample(image, geometry, name); };
}

}  // namespace mrirecon
