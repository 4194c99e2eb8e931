#include "io/images/image_files.hpp"

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/dicom/dicom.hpp"
#include "io/images/nifti.hpp"
#include "io/images/nrrd.hpp"
#include "io/images/png.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/output_file.hpp"
#include "io/report.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

using Path = std::filesystem::path;

void write_volumes(const Path& path, const std::string& header, const ImageSeries& series, const Stack& stack) {
  OutputFile file(path);
  file.write(header);
  for (Index frame = 0; frame < series.frames(); ++frame) {
    for (const Index slice : stack.slices) file.write(bytes_of(series.image(slice, frame)));
  }
  file.close();
}

std::string caption_of(const Series& series) { return fmt::format("mrirecon {}: {}", version(), series.description); }

void write_as_nifti(const Path& path, const ImageSeries& series, const Stack& stack) {
  write_volumes(path,
                nifti_header(path, stack.geometry, series.frames(), series.is_complex(), caption_of(series.info())),
                series, stack);
}

void write_as_nrrd(const Path& path, const ImageSeries& series, const Stack& stack) {
  write_volumes(path, nrrd_header(stack.geometry, series.frames(), series.is_complex(), caption_of(series.info())),
                series, stack);
}

void write_as_cfl(const Path& path, const ImageSeries& series, const Stack& /*stack*/) {
  const Shape& matrix = series.layout().grid.image;
  cfl::Extents extents{matrix.x, matrix.y, matrix.z * series.slices()};
  extents[cfl::time] = series.frames();
  cfl::write_extents(path, extents);
  OutputFile file(path);
  HostArray<Complex> values(series.is_complex() ? 0 : voxels(matrix));
  for (Index image = 0; image < series.frames() * series.slices(); ++image) {
    const HostArray<float> stored = series.image(image % series.slices(), image / series.slices());
#pragma omp parallel for if (values.size() > (1U << 18))
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = {stored[i], 0};
    file.write(series.is_complex() ? bytes_of(stored) : bytes_of(values));
  }
  file.close();
}

void write_as_mrd(const Path& path, const ImageSeries& series, const Stack& /*stack*/) {
  write_mrd_images(path, series);
}

void write_as_png(const Path& path, const ImageSeries& series, const Stack& /*stack*/) {
  write_png(path, make_montage(series));
}

struct Format {
  std::string_view ending;
  void (*write)(const Path&, const ImageSeries&, const Stack&);
  /// Whether frames lie along a bare axis, and so need a sidecar that lists them.
  bool lists_frames = false;
  /// Whether a file has one geometry.
  bool holds_one_stack = false;
};

const Format& format_of(const Path& path) {
  static constexpr Format formats[] = {{".nii", write_as_nifti, true, true},
                                       {".nii.gz", write_as_nifti, true, true},
                                       {".nrrd", write_as_nrrd, true, true},
                                       {".h5", write_as_mrd},
                                       {".mrd", write_as_mrd},
                                       {".cfl", write_as_cfl, true},
                                       {".png", write_as_png}};
  const auto* found = std::ranges::find(formats, ending_of(path), &Format::ending);
  if (found == std::end(formats)) {
    throw Error("the output {} must end in .nii, .nii.gz, .nrrd, .h5, .mrd, .cfl or .png, or in / for DICOM",
                path.string());
  }
  return *found;
}

bool is_dicom(const Path& path) { return !path.has_filename(); }

}  // namespace

void check_image_path(Outputs& outputs, const Path& path) {
  if (is_dicom(path)) return outputs.reserve_folder(path);
  format_of(path);
  outputs.check(path);
}

ImageFiles::ImageFiles(Outputs& outputs, Path path, const ScanSource& scan, const ScanLayout& layout,
                       std::span<const Series> series, Journal& journal)
    : outputs_(outputs), path_(std::move(path)) {
  check_image_path(outputs, path_);
  for (const Series& each : series) series_.emplace_back(scan, layout, each, File::scratch(folder_of(path_)));
  if (is_dicom(path_)) return;

  const std::vector<Stack> stacks = format_of(path_).holds_one_stack ? layout.stacks() : std::vector<Stack>(1);
  if (stacks.size() > 1) {
    journal.warn("stacks", fmt::format("the slices are not parallel and evenly spaced, so they go to {} numbered files",
                                       stacks.size()));
  }
  for (const ImageSeries& each : series_) {
    for (std::size_t s = 0; s < stacks.size(); ++s) {
      if (format_of(path_).write == write_as_nifti && std::max(stacks[s].geometry.matrix.z, each.frames()) > 32767) {
        throw Error("NIfTI holds at most 32767 slices or frames; write to .nrrd or .h5");
      }
      const std::string name = each.info().name.empty() ? "" : "_" + each.info().name;
      const std::string number = stacks.size() > 1 ? fmt::format("_{}", s + 1) : "";
      const Part& part = parts_.emplace_back(Part{sibling(path_, name + number + ending_of(path_)), &each, stacks[s]});
      outputs.reserve(part.path);
      if (format_of(path_).write == write_as_cfl) outputs.reserve(cfl::header_file(part.path));
    }
  }
  if (!format_of(path_).lists_frames) return;
  const Path sidecar = sibling(path_, ".json");
  std::error_code ignored;
  if (series.front().frames.size() > 1) {
    if (exists(sidecar, ignored) && !is_sidecar(sidecar)) {
      throw Error("the list of frames would replace {}, which is something else; move it, or choose another output",
                  sidecar.string());
    }
    outputs.reserve(sidecar_ = sidecar);
  } else if (is_sidecar(sidecar)) {
    if (exists(parts_.front().path, ignored)) {
      sidecar_ = sidecar;
    } else {
      journal.warn("sidecar", fmt::format("{} lists the frames of another image", sidecar.filename().string()));
    }
  }
}

void ImageFiles::write() {
  if (is_dicom(path_)) write_dicom(outputs_, path_, series_);
  for (const Part& part : parts_) format_of(path_).write(outputs_.stage(part.path), *part.series, part.stack);
  const ImageSeries& main = series_.front();
  if (!sidecar_.empty()) write_file(outputs_.stage(sidecar_), format_sidecar(main.header(), main.info().frames));
}

}  // namespace mrirecon
