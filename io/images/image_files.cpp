#include "io/images/image_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/cfl/cfl.hpp"
#include "io/dicom/dicom.hpp"
#include "io/images/diffusion_table.hpp"
#include "io/images/montage.hpp"
#include "io/images/nifti.hpp"
#include "io/images/nrrd.hpp"
#include "io/images/png.hpp"
#include "io/images/sidecar.hpp"
#include "io/mrd/mrd_writer.hpp"
#include "io/output_file.hpp"
#include "io/version.hpp"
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

void write_as_nifti(const Path& path, ImageSeries& series, const Stack& stack, const Timeline& timeline) {
  const NiftiLabels labels{caption_of(series.info()), series.scan().scan_hash, series.layout().cartesian,
                           timeline.frame_step_ms(series.info().frames)};
  const std::string header = nifti_header(path, stack.geometry, series.frames(), series.is_complex(), labels);
  const bool has_all_in_order = std::ssize(stack.slices) == series.slices() && std::ranges::is_sorted(stack.slices);
  if (path.extension() == ".nii" && has_all_in_order && series.become_file(path, header)) return;
  write_volumes(path, header, series, stack);
}

void write_as_nrrd(const Path& path, ImageSeries& series, const Stack& stack, const Timeline& /*timeline*/) {
  write_volumes(path, nrrd_header(stack.geometry, series.frames(), series.is_complex(), caption_of(series.info())),
                series, stack);
}

void write_as_cfl(const Path& path, ImageSeries& series, const Stack& /*stack*/, const Timeline& /*timeline*/) {
  const Shape& matrix = series.layout().grid.image;
  cfl::Extents extents{matrix.x, matrix.y, matrix.z * series.slices()};
  extents[series.info().is_by_coil ? cfl::coil : cfl::time] = series.frames();
  cfl::write_extents(path, extents, Origin::derived);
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

void write_as_mrd(const Path& path, ImageSeries& series, const Stack& /*stack*/, const Timeline& /*timeline*/) {
  write_mrd_images(path, series);
}

void write_as_png(const Path& path, ImageSeries& series, const Stack& /*stack*/, const Timeline& /*timeline*/) {
  write_file(path, encode_png(make_montage(series)));
}

struct Format {
  std::string_view ending;
  void (*write)(const Path&, ImageSeries&, const Stack&, const Timeline&);
  /// Whether frames lie along a bare axis, and so need a sidecar that lists them.
  bool lists_frames = false;
  /// Whether a file has one geometry.
  bool holds_one_stack = false;

  [[nodiscard]] bool is_nifti() const { return write == write_as_nifti; }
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

/// The file of a series, and of a stack by its number from 1. A number of 0 is for the only stack.
Path part_path(const Path& path, std::string_view series, std::size_t stack) {
  return sibling(path, (series.empty() ? "" : fmt::format("_{}", series)) +
                           (stack == 0 ? "" : fmt::format("_{}", stack)) + ending_of(path));
}

/// The files that any earlier run with this path can have left.
std::vector<Path> earlier_images(const Path& path) {
  std::vector<Path> found;
  const auto look_for = [&](std::string_view series) {
    for (std::size_t stack = 0;; ++stack) {
      if (std::error_code ignored; exists(part_path(path, series, stack), ignored)) {
        found.push_back(part_path(path, series, stack));
      } else if (stack > 0) {
        return;
      }
    }
  };
  look_for("");
  std::ranges::for_each(companion_names, look_for);
  return found;
}

std::string format_breathing(std::span<const Breath> breathing) {
  std::string text = "slice\ttime_s\tsignal\tstate\n";
  for (const Breath& each : breathing)
    text += fmt::format("{}\t{:.4f}\t{:.4f}\t{}\n", each.slice, each.time_s, each.signal, each.state);
  return text;
}

}  // namespace

void check_image_path(Outputs& outputs, const Path& path) {
  if (is_dicom(path)) return outputs.reserve_folder(path);
  format_of(path);
  outputs.check(path);
}

bool holds_another_scan(const Path& path, const std::string& scan_hash) {
  if (is_dicom(path)) {
    std::error_code ignored;
    const std::filesystem::directory_iterator files(path, ignored);
    return std::any_of(begin(files), end(files), [](const Path& file) { return file.extension() == ".dcm"; });
  }
  return std::ranges::any_of(earlier_images(path), [&](const Path& file) {
    return !format_of(path).is_nifti() || !is_regular_file(file) || read_nifti_scan_hash(file) != scan_hash;
  });
}

ImageFiles::ImageFiles(Outputs& outputs, Path path, const ScanSource& scan, const ScanLayout& layout,
                       std::span<const Series> series, Journal& journal)
    : outputs_(outputs), journal_(journal), path_(std::move(path)), timeline_(read_timeline(scan, layout)) {
  check_image_path(outputs, path_);
  for (const Series& each : series) series_.emplace_back(scan, layout, each, File::scratch(folder_of(path_)));
  const bool can_hold_table = is_dicom(path_) || format_of(path_).is_nifti() || format_of(path_).write == write_as_mrd;
  if (!scan.header.diffusion.empty() && !series.front().fits_contrasts && !can_hold_table)
    journal.warn("diffusion", "this format does not hold the header's diffusion table; NIfTI, DICOM and ISMRMRD do");
  if (is_dicom(path_)) diffusion_by_frame(scan.header, series.front(), journal);
  if (!layout.breathing.empty()) {
    const Path table = is_dicom(path_) ? path_ / "breathing.tsv" : sibling(path_, "_breathing.tsv");
    tables_[table] = format_breathing(layout.breathing);
  }
  if (is_dicom(path_)) return;
  plan_parts(layout);
  plan_sidecars();
  warn_of_earlier_images();
}

void ImageFiles::plan_parts(const ScanLayout& layout) {
  const Format& format = format_of(path_);
  const std::vector<Stack> stacks = format.holds_one_stack ? layout.stacks() : std::vector<Stack>(1);
  if (stacks.size() > 1) {
    journal_.warn(
        "stacks",
        fmt::format("the slices are not parallel and evenly spaced, so they go to {} numbered files", stacks.size()));
  }
  for (ImageSeries& each : series_) {
    for (std::size_t s = 0; s < stacks.size(); ++s) {
      if (format.is_nifti() && std::max(stacks[s].geometry.matrix.z, each.frames()) > 32767)
        throw Error("NIfTI holds at most 32767 slices or frames; write to .nrrd or .h5");
      const Path path = part_path(path_, each.info().name, stacks.size() > 1 ? s + 1 : 0);
      parts_.push_back({path, &each, stacks[s]});
      outputs_.reserve(path);
      if (format.write == write_as_cfl) outputs_.reserve(cfl::header_file(path));
      if (!format.is_nifti() || &each != &series_.front()) continue;
      if (const auto table = diffusion_by_frame(each.header(), each.info(), journal_); !table.empty()) {
        tables_[sibling(path, ".bval")] = format_bval(table);
        tables_[sibling(path, ".bvec")] = format_bvec(table, stacks[s].geometry);
      }
    }
  }
  for (const auto& table : tables_) outputs_.reserve(table.first);
}

void ImageFiles::plan_sidecars() {
  const Format& format = format_of(path_);
  if (!format.lists_frames) return;
  const auto plan = [&](const Part& image, bool is_wanted) {
    const Path sidecar = sibling(image.path, ".json");
    const Index listed = frames_listed_in(sidecar);
    // Images in several formats can share a name, and a single frame needs the list less than those others do.
    std::error_code ignored;
    if (listed > 1 && image.series->frames() == 1 && !exists(image.path, ignored)) {
      journal_.warn("sidecar", fmt::format("{} lists the frames of another image", sidecar.filename().string()));
    } else if (is_wanted || (listed > 0 && exists(image.path, ignored))) {
      outputs_.reserve(sidecar);
      sidecars_.push_back({sidecar, image.series, image.stack});
    }
  };
  if (format.is_nifti()) {
    for (const Part& part : parts_) plan(part, true);
  }
  // One list serves all the files of any other format, and it is also there for slices that go to numbered files.
  if (format.is_nifti() && parts_.front().path == path_) return;
  const std::vector<Stack> stacks = series_.front().layout().stacks();
  plan({path_, &series_.front(), stacks.size() == 1 ? stacks.front() : Stack{}}, series_.front().frames() > 1);
}

void ImageFiles::warn_of_earlier_images() {
  std::vector<Path> earlier = earlier_images(path_);
  for (const Part& part : parts_) {
    std::erase(earlier, part.path);
    for (const char* ending : {".bval", ".bvec"}) {
      const Path table = sibling(part.path, ending);
      if (std::error_code ignored; format_of(path_).is_nifti() && !tables_.contains(table) && exists(table, ignored))
        earlier.push_back(table);
    }
  }
  if (earlier.empty()) return;
  std::vector<std::string> names(earlier.size());
  std::ranges::transform(earlier, names.begin(), [](const Path& file) { return file.filename().string(); });
  journal_.warn("earlier files",
                fmt::format("these files remain from earlier, and are not this run's: {}", fmt::join(names, ", ")));
}

bool ImageFiles::has_sidecar_at(const Path& path) const {
  return std::ranges::any_of(sidecars_, [&](const Part& sidecar) {
    return weakly_canonical(absolute(sidecar.path)) == weakly_canonical(absolute(path));
  });
}

void ImageFiles::write() {
  if (is_dicom(path_)) write_dicom(outputs_, path_, series_, timeline_, journal_);
  for (const Part& part : parts_)
    format_of(path_).write(outputs_.stage(part.path), *part.series, part.stack, timeline_);
  for (const auto& table : tables_) write_file(outputs_.stage(table.first), table.second);
  for (const Part& sidecar : sidecars_) {
    const std::string text = merge_into_sidecar(format_sidecar(*sidecar.series, sidecar.stack, timeline_), sidecar.path,
                                                sidecar.series->header().is_anonymous, journal_);
    if (!text.empty()) write_file(outputs_.stage(sidecar.path), text);
  }
}

}  // namespace mrirecon
