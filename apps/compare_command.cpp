#include <algorithm>
#include <cmath>

#include "commands.hpp"
#include "console.hpp"
#include "io/cfl/cfl.hpp"
#include "io/images/png.hpp"
#include "io/images/resample.hpp"
#include "io/images/sidecar.hpp"
#include "io/images/views.hpp"
#include "io/json.hpp"
#include "io/report/page.hpp"
#include "recon/checks/similarity.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// The picture shows the difference this many times as bright as the images.
constexpr float difference_gain = 5;

StoredImage read_compared(const std::filesystem::path& path) {
  const std::string ending = ending_of(path);
  if (!ending.starts_with(".nii") && ending != ".nrrd" && !cfl::names_array(path)) {
    throw Error("{} is no NIfTI, NRRD or .cfl, which are what compare reads; dcm2niix turns DICOM into NIfTI",
                path.string());
  }
  StoredImage image = read_stored_image(path, Content::any);
  if (has_made_up_geometry(path)) image.affine.reset();
  const Geometry geometry = image.geometry();
  const double volume = dot(geometry.directions.x, cross(geometry.directions.y, geometry.directions.z));
  if (!(std::abs(volume) > 1e-3) || !std::isfinite(dot(geometry.centre_mm, geometry.centre_mm)))
    throw Error("the geometry of {} is not finite, or its axes do not span a volume", path.string());
  return image;
}

/// Both on the reference's grid, with as many frames. The image is NaN where it does not reach.
struct Matched {
  std::vector<float> image;
  std::vector<float> reference;
  Index frames;
  bool by_geometry;
  /// How many of the image's values are not finite, where it reaches and the reference has a value.
  Index not_finite = 0;
};

Matched match_images(const StoredImage& image, const StoredImage& reference, const std::string& name) {
  Matched both{{}, {}, std::max(image.frames, reference.frames), image.affine && reference.affine};
  if (image.frames != reference.frames && std::min(image.frames, reference.frames) > 1)
    throw Error("the images have {} and {} frames; they must have as many, or one of them a single one", image.frames,
                reference.frames);
  if (!both.by_geometry && image.shape != reference.shape) {
    throw Error(
        "one of the images has no geometry, so their matrices must be equal, but they are {} x {} x {} and {} x {} x "
        "{}",
        image.shape.x, image.shape.y, image.shape.z, reference.shape.x, reference.shape.y, reference.shape.z);
  }
  if (both.frames > limits::matrix_voxels / voxels(reference.shape))
    throw Error("all frames on the reference's grid are past the limit of {} voxels", limits::matrix_voxels);
  Resampled moved;
  for (Index frame = 0; frame < both.frames; ++frame) {
    if (frame < image.frames && both.by_geometry) {
      moved = resample(image, frame, reference.geometry(), name);
    } else if (frame < image.frames) {
      moved.values.assign(image.frame(frame).begin(), image.frame(frame).end());
      moved.is_covered.assign(moved.values.size(), 1);
    }
    const auto expected = reference.frame(frame % reference.frames);
    std::ranges::copy(expected, std::back_inserter(both.reference));
    for (std::size_t i = 0; i < moved.values.size(); ++i) {
      const bool is_covered = moved.is_covered[i] != 0;
      both.image.push_back(is_covered ? moved.values[i] : NAN);
      if (is_covered && !std::isfinite(moved.values[i]) && std::isfinite(expected[i])) ++both.not_finite;
    }
  }
  return both;
}

/// Sets the reference to NaN wherever less than half of a voxel lies in the mask.
void apply_mask(const std::filesystem::path& path, const StoredImage& image, StoredImage& reference) {
  StoredImage mask = read_compared(path);
  // A mask that was drawn on an image without a geometry has none either.
  if (!image.affine && mask.shape == reference.shape) mask.affine.reset();
  if (mask.frames > 1) throw Error("the mask {} must be one volume", path.string());
  for (float& value : mask.values) value = std::abs(value) > 0 ? 1 : 0;
  const std::vector<float> inside = match_images(mask, reference, path.string()).image;
  if (std::ranges::none_of(inside, [](float share) { return share >= 0.5F; }))
    throw Error("the mask {} holds no voxel of the reference", path.string());
  for (std::size_t i = 0; i < inside.size(); ++i) reference.values[i] = inside[i] >= 0.5F ? reference.values[i] : NAN;
}

/// Positions count from the isocentre, so they do not match once the table has moved.
void refuse_moved_table(const std::filesystem::path& image, const std::filesystem::path& reference) {
  const std::optional<Vector> one = table_offset_of(image);
  const std::optional<Vector> other = table_offset_of(reference);
  if (one && other && distance(*one, *other) > 0.5) {
    throw Error(
        "the table moved by {:.3g} mm between the two scans, so their positions do not match; register one image to "
        "the other, under a new name",
        distance(*one, *other));
  }
}

/// A row for each plane of the first frame: the image, the reference, and the size of their difference. The planes pass
/// through the middle of what was compared.
Picture draw_difference(const Matched& both, const Geometry& grid, double scale) {
  const Index size = voxels(grid.matrix);
  std::vector<std::vector<float>> columns(3, std::vector<float>(size));
  Shape sum{};
  Index count = 0;
  for (Index i = 0; i < size; ++i) {
    const auto difference = static_cast<float>(scale * both.image[i] - both.reference[i]);
    if (!std::isfinite(difference)) continue;
    columns[0][i] = both.reference[i] + difference;
    columns[1][i] = both.reference[i];
    columns[2][i] = difference_gain * std::abs(difference);
    for (int axis = 0; axis < 3; ++axis) sum[axis] += position_in(grid.matrix, i)[axis];
    ++count;
  }
  const GreyScale greys = GreyScale::of(columns[1]);
  for (float& difference : columns[2]) difference += greys.black;
  const std::vector<View> views = views_of(grid);
  // A small image is enlarged, so that it can be judged.
  double pixel_mm = std::ranges::max(views, {}, &View::longer_side_mm).longer_side_mm() / 256;
  for (const View& view : views) pixel_mm = std::min(pixel_mm, view.pixel_mm(1024));
  for (const View& view : views) pixel_mm = std::max(pixel_mm, view.longer_side_mm() / 1024);
  std::vector<Plane> rows;
  for (const View& view : views) {
    const Index middle = (2 * sum[view.normal_axis()] + count) / std::max<Index>(2 * count, 1);
    for (const std::vector<float>& column : columns)
      rows.push_back(view.draw(middle, pixel_mm, [&](Index voxel) { return column[voxel]; }));
  }
  return greys.paint(tile(rows, 3));
}

}  // namespace

void run_compare(const Arguments& arguments) {
  const auto& [image_path, reference_path] = arguments.compared;
  const auto stem = [](const std::filesystem::path& path) { return sibling(path.filename(), "").string(); };
  const std::filesystem::path picture = arguments.output.empty()
                                            ? fmt::format("{}_vs_{}.png", stem(image_path), stem(reference_path))
                                            : arguments.output.string();
  if (picture.extension() != ".png") throw Error("the picture {} must end in .png", picture.string());
  if (names_page(arguments.report)) throw Error("the report of compare is JSON, so it must not end in .html");
  if (frames_listed_in(arguments.report) > 0 || arguments.report == sibling(image_path, ".json") ||
      arguments.report == sibling(reference_path, ".json") ||
      (!arguments.mask.empty() && arguments.report == sibling(arguments.mask, ".json")))
    throw Error("{} is the name of an image's sidecar; give the report another", arguments.report.string());
  const StoredImage image = read_compared(image_path);
  StoredImage reference = read_compared(reference_path);
  if (!arguments.mask.empty()) apply_mask(arguments.mask, image, reference);
  std::vector<std::filesystem::path> inputs = InputFiles{image_path}.all();
  for (const std::filesystem::path& path : {reference_path, arguments.mask})
    std::ranges::copy(InputFiles{path}.all(), std::back_inserter(inputs));
  Outputs outputs(inputs);
  outputs.reserve(picture);
  if (!arguments.report.empty()) outputs.reserve(arguments.report);

  const Matched both = match_images(image, reference, image_path.string());
  if (both.by_geometry) refuse_moved_table(image_path, reference_path);
  const Similarity found = measure_similarity(both.image, both.reference, reference.shape);
  if (found.voxels == 0) throw Error("the images do not overlap in the patient, or have no finite values there");
  if (!std::isfinite(found.error))
    throw Error("the reference is blank where the images overlap, so no error is relative to it");
  const double overlap = static_cast<double>(found.voxels) / static_cast<double>(both.image.size());
  const char* matched = both.by_geometry ? "through their geometry" : "voxel for voxel";
  Journal journal;
  if (both.not_finite > 0)
    journal.warn(
        "not finite",
        fmt::format("the image has no finite value in {} of the reference's voxels, which the figures leave out",
                    both.not_finite));
  if (2 * found.voxels < std::ranges::count_if(
                             both.reference, [](float value) { return std::isfinite(value); }))
    journal.warn(
        "overlap",
        "the figures hold for less than half of the reference; check that both images have their true geometry");

  write_file(outputs.stage(picture), encode_png(draw_difference(both, reference.geometry(), found.scale)));
  if (!arguments.report.empty()) {
    write_file(outputs.stage(arguments.report), text_of({{"format", 1},
                                                         {"error", found.error},
                                                         {"scale", found.scale},
                                                         {"unscaled_error", found.unscaled_error},
                                                         {"ssim", found.ssim ? Json(*found.ssim) : Json()},
                                                         {"overlap", overlap},
                                                         {"not_finite", both.not_finite},
                                                         {"frames", both.frames},
                                                         {"matched", matched}}));
  }
  const std::vector<std::filesystem::path> written = outputs.commit();
  fmt::print("error           {:.3g}%, with the image scaled by {:.5g}\n", 100 * found.error, found.scale);
  fmt::print("unscaled error  {:.3g}%\n", 100 * found.unscaled_error);
  fmt::print("SSIM            {}\n",
             found.ssim ? fmt::format("{:.4f}", *found.ssim) : "none: no window of 7 x 7 voxels with contrast");
  fmt::print("compared        {:.3g}% of the reference's voxels, matched {}\n", 100 * overlap, matched);
  std::fflush(stdout);
  print_outcome(
      journal,
      fmt::format("the picture shows the image, the reference, and {} times their difference", difference_gain),
      written, arguments.quiet);
}

}  // namespace mrirecon
