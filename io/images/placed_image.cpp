#include "io/images/placed_image.hpp"

#include "io/images/itk.hpp"
// The line above must come first.
#include <itkImage.h>
#include <itkImageFileReader.h>
#include <itkLinearInterpolateImageFunction.h>
#include <itkNrrdImageIO.h>

#include <algorithm>

#include "io/files.hpp"
#include "io/images/nifti_io.hpp"
#include "io/images/nifti_volume.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

using Image = itk::Image<float, 3>;

Image::Pointer image_of(const Shape& shape, std::span<const float> values, const NiftiVolume::Affine& affine) {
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
  image->Allocate();
  std::ranges::copy(values, image->GetBufferPointer());
  return image;
}

Vector index_of(const Image& image, const Vector& place) {
  Image::PointType point;
  for (int axis = 0; axis < 3; ++axis) point[axis] = place[axis];
  const auto index = image.TransformPhysicalPointToContinuousIndex<double>(point);
  return {index[0], index[1], index[2]};
}

struct Resampled {
  std::vector<float> values;
  /// Of the core.
  Index percent_covered;
};

/// Each voxel gets the mean of linear interpolations spread over it, about one for each voxel of the image that it
/// spans.
Resampled resample(const Image& image, const Geometry& geometry, const Shape& core, const std::string& name) {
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
  const Shape inner{std::min(core.x, geometry.matrix.x), std::min(core.y, geometry.matrix.y),
                    std::min(core.z, geometry.matrix.z)};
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
    for (int axis = 0; axis < 3; ++axis) {
      const Index in_core = position_in(geometry.matrix, voxel)[axis] - geometry.matrix[axis] / 2 + inner[axis] / 2;
      any_inside = any_inside && in_core >= 0 && in_core < inner[axis];
    }
    covered += any_inside ? 1 : 0;
    values[voxel] = static_cast<float>(sum / static_cast<double>(voxels(taps)));
  }
  return {std::move(values), 100 * covered / voxels(inner)};
}

Shape shape_of(const Image& image) {
  const Image::SizeType size = image.GetLargestPossibleRegion().GetSize();
  return {static_cast<Index>(size[0]), static_cast<Index>(size[1]), static_cast<Index>(size[2])};
}

std::vector<float> voxel_for_voxel(const Image& image, const Shape& matrix, const Shape& core,
                                   const std::string& name) {
  const Shape shape = shape_of(image);
  if (shape != matrix && shape != core) {
    throw Error("{} or the scan has no geometry, so it must have the scan's matrix of {} x {} x {}", name, core.x,
                core.y, core.z);
  }
  std::vector<float> values(voxels(matrix));
  for (Index voxel = 0; voxel < voxels(matrix); ++voxel) {
    Shape at = position_in(matrix, voxel);
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp<Index>(at[axis] - matrix[axis] / 2 + shape[axis] / 2, 0, shape[axis] - 1);
    values[voxel] = image.GetBufferPointer()[flat_index(shape, at.x, at.y, at.z)];
  }
  return values;
}

PlacedImage place(const std::vector<Image::Pointer>& images, const std::string& file, ImageUse use, bool placed) {
  const char* option = use == ImageUse::prior ? "--prior" : "--field-map";
  const std::string name = fmt::format("{} {}", option, file);
  for (const Image::Pointer& image : images) {
    const std::span values(image->GetBufferPointer(), voxels(shape_of(*image)));
    if (use == ImageUse::field_map && !fill_gaps(values, shape_of(*image)))
      throw Error("{} holds no finite value", name);
    std::ranges::replace_if(
        values, [](float value) { return !std::isfinite(value); }, 0.0F);
  }
  return [=](const Geometry& grid, const Shape& core, Journal& journal) {
    if (!placed) return voxel_for_voxel(*images.front(), grid.matrix, core, name);
    Resampled best{{}, -1};
    for (const Image::Pointer& image : images) {
      Resampled each = resample(*image, grid, core, name);
      if (each.percent_covered > best.percent_covered) best = std::move(each);
    }
    const std::string shortfall =
        fmt::format("covers only {}% of the field of view of a slice or slab", best.percent_covered);
    if (best.percent_covered < 25)
      throw Error("{} {}; it must be registered to the scan, with that geometry in its header", name, shortfall);
    if (best.percent_covered < 90)
      journal.warn(use == ImageUse::prior ? "coverage" : "field coverage",
                   fmt::format("the image of {} {}; its border is continued outward", option, shortfall));
    return best.values;
  };
}

itk::ImageIOBase::Pointer open_nrrd(const std::filesystem::path& path) {
  check_readable(path);
  const itk::ImageIOBase::Pointer io = itk::NrrdImageIO::New();
  io->SetFileName(path.string());
  with_itk_errors("read", path, [&] { io->ReadImageInformation(); });
  if (io->GetImageSizeInPixels() > limits::matrix_voxels)
    throw Error("{} is past the limit of {} voxels", path.string(), limits::matrix_voxels);
  return io;
}

}  // namespace

PlacedImage read_placed_image(const std::filesystem::path& path, ImageUse use, bool scan_has_geometry) {
  if (path.extension() != ".nrrd") {
    const NiftiVolume volume = read_nifti_volume(path);
    Image::Pointer image;
    with_itk_errors("read", path, [&] {
      image =
          image_of(volume.shape, volume.values, volume.affine.value_or(NiftiVolume::Affine{{}, Geometry{}.directions}));
    });
    return place({image}, path.string(), use, scan_has_geometry && volume.affine);
  }
  const itk::ImageIOBase::Pointer io = open_nrrd(path);
  if (io->GetNumberOfComponents() != 1 || io->GetImageSizeInPixels() != voxels(mrirecon::shape_of(*io))) {
    throw Error("{} must be one volume of real values", path.string());
  }
  const auto reader = itk::ImageFileReader<Image>::New();
  reader->SetImageIO(io);
  reader->SetFileName(path.string());
  with_itk_errors("read", path, [&] { reader->Update(); });
  const Image::Pointer image = reader->GetOutput();
  return place({image}, path.string(), use, scan_has_geometry && !header_field(*io, "NRRD_space").empty());
}

PlacedImage place_volumes(const std::vector<PlacedVolume>& volumes, const std::string& name, ImageUse use,
                          bool placed) {
  std::vector<Image::Pointer> images;
  for (const PlacedVolume& volume : volumes) {
    const Geometry& geometry = volume.geometry;
    NiftiVolume::Affine affine{geometry.position_of({0, 0, 0}), {}};
    for (int axis = 0; axis < 3; ++axis)
      affine.steps_mm[axis] = step({}, placed ? geometry.voxel_mm[axis] : 1, geometry.directions[axis]);
    images.push_back(image_of(geometry.matrix, volume.values, affine));
  }
  return place(images, name, use, placed);
}

}  // namespace mrirecon
