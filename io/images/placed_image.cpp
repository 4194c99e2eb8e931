#include "io/images/placed_image.hpp"

#include <algorithm>

#include "io/images/resample.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

Index percent_of_core(const Resampled& resampled, const Shape& matrix, const Shape& core) {
  const Shape inner{std::min(core.x, matrix.x), std::min(core.y, matrix.y), std::min(core.z, matrix.z)};
  Index covered = 0;
  for (Index z = 0; z < inner.z; ++z) {
    for (Index y = 0; y < inner.y; ++y) {
      const auto row =
          resampled.is_covered.begin() + flat_index(matrix, matrix.x / 2 - inner.x / 2, matrix.y / 2 - inner.y / 2 + y,
                                                    matrix.z / 2 - inner.z / 2 + z);
      covered += std::count(row, row + inner.x, 1);
    }
  }
  return 100 * covered / voxels(inner);
}

std::vector<float> voxel_for_voxel(const StoredImage& image, const Shape& matrix, const Shape& core,
                                   const std::string& name) {
  const Shape& shape = image.shape;
  if (shape != matrix && shape != core) {
    throw Error("{} or the scan has no geometry, so it must have the scan's matrix of {} x {} x {}", name, core.x,
                core.y, core.z);
  }
  std::vector<float> values(voxels(matrix));
  for (Index voxel = 0; voxel < voxels(matrix); ++voxel) {
    Shape at = position_in(matrix, voxel);
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp<Index>(at[axis] - matrix[axis] / 2 + shape[axis] / 2, 0, shape[axis] - 1);
    values[voxel] = image.values[flat_index(shape, at.x, at.y, at.z)];
  }
  return values;
}

PlacedImage place(std::vector<StoredImage> stored, const std::string& file, ImageUse use, bool placed) {
  const char* option = use == ImageUse::prior ? "--prior" : "--field-map";
  const std::string name = fmt::format("{} {}", option, file);
  for (StoredImage& image : stored) {
    if (use == ImageUse::field_map && !fill_gaps(image.values, image.shape))
      throw Error("{} holds no finite value", name);
    std::ranges::replace_if(
        image.values, [](float value) { return !std::isfinite(value); }, 0.0F);
  }
  const auto images = std::make_shared<const std::vector<StoredImage>>(std::move(stored));
  return [=](const Geometry& grid, const Shape& core, Journal& journal) {
    if (!placed) return voxel_for_voxel(images->front(), grid.matrix, core, name);
    std::vector<float> best;
    Index best_percent = -1;
    for (const StoredImage& image : *images) {
      Resampled each = resample(image, 0, grid, name);
      const Index percent = percent_of_core(each, grid.matrix, core);
      if (percent <= best_percent) continue;
      best = std::move(each.values);
      best_percent = percent;
    }
    const std::string shortfall = fmt::format("covers only {}% of the field of view of a slice or slab", best_percent);
    if (best_percent < 25)
      throw Error("{} {}; it must be registered to the scan, with that geometry in its header", name, shortfall);
    if (best_percent < 90)
      journal.warn(use == ImageUse::prior ? "coverage" : "field coverage",
                   fmt::format("the image of {} {}; its border is continued outward", option, shortfall));
    return best;
  };
}

}  // namespace

PlacedImage read_placed_image(const std::filesystem::path& path, ImageUse use, bool scan_has_geometry) {
  std::vector<StoredImage> images;
  const bool placed =
      images.emplace_back(read_stored_image(path, Content::one_real_volume)).affine && scan_has_geometry;
  return place(std::move(images), path.string(), use, placed);
}

PlacedImage place_volumes(const std::vector<PlacedVolume>& volumes, const std::string& name, ImageUse use,
                          bool placed) {
  std::vector<StoredImage> images;
  for (const PlacedVolume& volume : volumes) {
    const Geometry& geometry = volume.geometry;
    StoredImage::Affine affine{geometry.position_of({0, 0, 0}), {}};
    for (int axis = 0; axis < 3; ++axis)
      affine.steps_mm[axis] = step({}, geometry.voxel_mm[axis], geometry.directions[axis]);
    images.push_back({geometry.matrix, 1, volume.values, affine});
  }
  return place(std::move(images), name, use, placed);
}

}  // namespace mrirecon
