#include "io/images/image_files.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/images/nifti.hpp"
#include "io/images/png.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/report.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

using Path = std::filesystem::path;

void write_as_nifti(const Path& path, const ImageSeries& series) {
  write_nifti(path, series.layout().volume().value(), series.values(), series.is_complex());
}

void write_as_cfl(const Path& path, const ImageSeries& series) {
  const ScanLayout& layout = series.layout();
  cfl::Extents extents{layout.grid.image.x, layout.grid.image.y, layout.grid.image.z * std::ssize(layout.slices)};
  extents[cfl::time] = std::ssize(layout.frames);
  std::vector<Complex> values(extents.elements());
  for (Index i = 0; i < extents.elements(); ++i) values[i] = series.voxel(i);
  cfl::write(path, extents, values);
}

void write_as_png(const Path& path, const ImageSeries& series) { write_png(path, make_montage(series)); }

struct Format {
  std::string_view ending;
  void (*write)(const Path&, const ImageSeries&);
  /// Whether frames lie along a bare axis, and so need a sidecar that lists them.
  bool lists_frames;
};

const Format& format_of(const Path& path) {
  static constexpr Format formats[] = {{".nii", write_as_nifti, true},
                                       {".nii.gz", write_as_nifti, true},
                                       {".h5", write_mrd_images, false},
                                       {".cfl", write_as_cfl, true},
                                       {".png", write_as_png, false}};
  const auto* found = std::ranges::find(formats, ending_of(path), &Format::ending);
  if (found == std::end(formats)) {
    throw Error("the output {} must end in .nii, .nii.gz, .h5, .cfl or .png", path.string());
  }
  return *found;
}

bool needs_sidecar(const Path& path, const ScanLayout& layout) {
  return format_of(path).lists_frames && layout.frames.size() > 1;
}

}  // namespace

void reserve_images(Outputs& outputs, const Path& path, const ScanLayout& layout) {
  if (format_of(path).write == write_as_nifti) {
    const auto volume = layout.volume();
    if (!volume)
      throw Error("the slices are not parallel and evenly spaced, so one NIfTI cannot hold them; write to .h5");
    if (std::max(volume->matrix.z, std::ssize(layout.frames)) > 32767) {
      throw Error("NIfTI holds at most 32767 slices or frames; write to .h5");
    }
  }
  outputs.reserve(path);
  if (format_of(path).write == write_as_cfl) outputs.reserve(cfl::header_file(path));
  if (needs_sidecar(path, layout)) outputs.reserve(sibling(path, ".json"));
}

void write_images(Outputs& outputs, const Path& path, const ImageSeries& series) {
  format_of(path).write(outputs.stage(path), series);
  if (needs_sidecar(path, series.layout())) {
    write_file(outputs.stage(sibling(path, ".json")), format_sidecar(series.header(), series.layout()));
  }
}

}  // namespace mrirecon
