#include "io/images/placed_image.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkImage.h>
#include <itkImageFileReader.h>
#include <itkLinearInterpolateImageFunction.h>

#include <algorithm>
#include <sstream>

#include "io/images/nifti_io.hpp"

namespace mrirecon {
namespace {

using Image = itk::Image<float, 3>;

/// ITK prefers the qform, but registration that leaves the voxels alone writes its result to the sform.
void place_by_sform(const itk::ImageIOBase& io, Image& image) {
  Image::DirectionType axes;
  Image::PointType origin;
  for (int row = 0; row < 3; ++row) {
    std::istringstream numbers(header_field(io, fmt::format("srow_{}", "xyz"[row])));
    numbers >> axes(row, 0) >> axes(row, 1) >> axes(row, 2) >> origin[row];
    // From RAS to LPS.
    const double sign = row < 2 ? -1 : 1;
    origin[row] *= sign;
    for (int column = 0; column < 3; ++column) axes(row, column) *= sign;
  }
  image.SetSpacing(Image::SpacingType(1.0));
  image.SetDirection(axes);
  image.SetOrigin(origin);
}

Vector index_of(const Image& image, const Vector& place) {
  Image::PointType point;
  for (int axis = 0; axis < 3; ++axis) point[axis] = place[axis];
  const auto index = image.TransformPhysicalPointToContinuousIndex<double>(point);
  return {index[0], index[1], index[2]};
}

/// Each voxel gets the mean of linear interpolations spread over it, about one for each voxel of the image that it
/// spans.
std::vector<float> resample(const Image& image, const Geometry& geometry, const std::string& name, Journal& journal) {
  const auto interpolator = itk::LinearInterpolateImageFunction<Image>::New();
  interpolator->SetInputImage(&image);
  const Image::SizeType size = image.GetLargestPossibleRegion().GetSize();
  const Vector first = index_of(image, geometry.position_of({0, 0, 0}));
  Triple<Vector> steps{};
  Shape taps{};
  for (int axis = 0; axis < 3; ++axis) {
    Shape next{};
    next[axis] = 1;
    steps[axis] = step(index_of(image, geometry.position_of(next)), -1, first);
    const double spanned = distance(steps[axis], {});
    if (!std::isfinite(spanned + dot(first, first))) throw Error("the geometry of {} is not finite", name);
    taps[axis] = std::llround(std::clamp(spanned, 1.0, 8.0));
  }
  std::vector<float> values(voxels(geometry.matrix));
  Index covered = 0;
#pragma omp parallel for reduction(+ : covered)
  for (Index voxel = 0; voxel < std::ssize(values); ++voxel) {
    double sum = 0;
    bool any_inside = false;
    for (Index tap = 0; tap < voxels(taps); ++tap) {
      Vector at = first;
      for (int axis = 0; axis < 3; ++axis) {
        const double within =
            (static_cast<double>(position_in(taps, tap)[axis]) + 0.5) / static_cast<double>(taps[axis]) - 0.5;
        at = step(at, static_cast<double>(position_in(geometry.matrix, voxel)[axis]) + within, steps[axis]);
      }
      // Past its border the image is continued, which adds no edge.
      itk::ContinuousIndex<double, 3> index;
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        index[axis] = std::clamp(at[axis], 0.0, static_cast<double>(size[axis] - 1));
        inside = inside && std::abs(index[axis] - at[axis]) <= 0.501;
      }
      any_inside = any_inside || inside;
      sum += interpolator->EvaluateAtContinuousIndex(index);
    }
    covered += any_inside ? 1 : 0;
    values[voxel] = static_cast<float>(sum / static_cast<double>(voxels(taps)));
  }
  const Index percent = 100 * covered / std::ssize(values);
  const std::string shortfall = fmt::format("{} covers only {}% of the scan's field of view", name, percent);
  if (percent < 25) throw Error("{}; it must be registered to the scan, with that geometry in its header", shortfall);
  if (percent < 90) journal.warn("coverage", shortfall + "; what lies outside it is smoothed across its edges");
  return values;
}

std::vector<float> voxel_for_voxel(const Image& image, const Shape& shape, const Shape& matrix,
                                   const std::string& name) {
  if (shape != matrix) {
    throw Error("{} or the scan has no geometry, so it must have the scan's matrix of {} x {} x {}", name, matrix.x,
                matrix.y, matrix.z);
  }
  return {image.GetBufferPointer(), image.GetBufferPointer() + voxels(shape)};
}

}  // namespace

PlacedImage read_placed_image(const std::filesystem::path& path, bool scan_has_geometry) {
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
  const bool has_sform = header_field(*io, "sform_code") != "0";
  if (has_sform) with_itk_errors("read", path, [&] { place_by_sform(*io, *image); });
  const bool placed = scan_has_geometry && (has_sform || header_field(*io, "qform_code") != "0");
  return [image, placed, shape = shape_of(*io), name = path.string()](const Geometry& geometry, Journal& journal) {
    return placed ? resample(*image, geometry, name, journal) : voxel_for_voxel(*image, shape, geometry.matrix, name);
  };
}

}  // namespace mrirecon
