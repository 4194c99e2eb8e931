#include "io/dicom/dicom.hpp"

#include <algorithm>
#include <fstream>

#include "io/dicom/plane_module.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/modules.hpp"

namespace mrirecon {
namespace {

using dicom::Tags;

struct DicomSeries {
  const ImageSeries& series;
  const Stack& stack;
  bool is_phase;

  /// What is shown of an image.
  [[nodiscard]] HostArray<float> values(Index slice, Index frame) const {
    HostArray<float> stored = series.image(slice, frame);
    if (!series.is_complex()) return stored;
    HostArray<float> parts(stored.size() / 2);
    for (Index i = 0; i < std::ssize(parts); ++i) {
      const Complex value = series.voxel(stored, i);
      parts[i] = is_phase ? std::atan2(value.im, value.re) : magnitude(value);
    }
    return parts;
  }
};

/// One scale for the whole series, in 15 bits so that readers which take the integers as signed agree.
Tags intensity_tags(const DicomSeries& images) {
  float lowest = 0;
  float highest = 0;
  for (Index frame = 0; frame < images.series.frames(); ++frame) {
    for (const Index slice : images.stack.slices) {
      const auto ends = std::ranges::minmax(images.values(slice, frame));
      lowest = std::min(lowest, ends.min);
      highest = std::max(highest, ends.max);
    }
  }
  const double reach = std::max(-lowest, highest);
  const double slope = reach > 0 ? reach / 32760 : 1;
  if (images.series.info().is_time()) {
    const float shown = longest_shown(images.values(images.stack.slices[images.stack.slices.size() / 2], 0));
    if (shown > 0) highest = std::min(highest, shown);
  }
  return {{"0028|0002", "1"},
          {"0028|0004", "MONOCHROME2"},
          {"0028|0100", "16"},
          {"0028|0101", "16"},
          {"0028|0102", "15"},
          {"0028|0103", lowest < 0 ? "1" : "0"},
          {"0028|1050", dicom::decimal((double{lowest} + highest) / 2)},
          {"0028|1051", dicom::decimal(reach > 0 ? double{highest} - lowest : 1)},
          // The default function takes half a unit off the centre, and a whole one off the width.
          {"0028|1056", std::max(-lowest, highest) < 100 ? "LINEAR_EXACT" : "LINEAR"},
          {"0028|1052", "0"},
          {"0028|1053", dicom::decimal(slope)}};
}

void write_plane(const std::filesystem::path& path, const Geometry& stack, const Tags& tags,
                 std::span<const float> values) {
  static const auto write =
      reinterpret_cast<decltype(&mrirecon_write_dicom_plane)>(load_module("dicom", "mrirecon_write_dicom_plane"));
  const bool written = write(path.c_str(), stack, tags, values.data());
  // ITK does not check that the file closed. The pixels come last, after their tag and length.
  const auto bytes = static_cast<std::streamoff>(2 * values.size());
  std::string tag(4, ' ');
  std::ifstream(path, std::ios::binary).seekg(-bytes - 8, std::ios::end).read(tag.data(), 4);
  if (!written || tag != std::string_view("\xE0\x7F\x10\x00", 4))
    throw Error("{} could not be written whole; check the free space", path.filename().string());
}

void write_series(Outputs& outputs, const std::filesystem::path& folder, const DicomSeries& images, Tags tags,
                  Index number) {
  const ImageSeries& series = images.series;
  const Series& info = series.info();
  const std::string uid = dicom::fresh_uid();
  tags.merge(intensity_tags(images));
  tags.merge(Tags{{"0008|0008", images.is_phase               ? R"(ORIGINAL\PRIMARY\P)"
                                : info.values == Values::real ? R"(DERIVED\PRIMARY\OTHER)"
                                                              : R"(ORIGINAL\PRIMARY\M)"},
                  {"0008|103e", "mrirecon " + info.description + (images.is_phase ? ", phase" : "")},
                  {"0018|0088", dicom::decimal(images.stack.geometry.voxel_mm.z)},
                  {"0020|000e", uid},
                  {"0020|0011", std::to_string(number)},
                  {"0020|0105", std::to_string(series.frames())}});
  const Shape& matrix = series.layout().grid.image;
  Index instance = 0;
  for (Index frame = 0; frame < series.frames(); ++frame) {
    for (const Index slice : images.stack.slices) {
      const HostArray<float> values = images.values(slice, frame);
      for (Index plane = 0; plane < matrix.z; ++plane) {
        Tags own = dicom::plane_tags(series.header(), series.label(slice, frame), plane);
        own.insert(tags.begin(), tags.end());
        own.merge(Tags{{"0008|0018", dicom::fresh_uid()},
                       {"0020|0013", std::to_string(++instance)},
                       {"0020|0100", std::to_string(frame + 1)}});
        const std::string name = fmt::format("{}_{}_{:05}.dcm", number, uid.substr(uid.size() - 8), instance);
        write_plane(outputs.stage(folder / name), images.stack.geometry, own,
                    std::span(values).subspan(plane * matrix.x * matrix.y, matrix.x * matrix.y));
      }
    }
  }
}

}  // namespace

void write_dicom(Outputs& outputs, const std::filesystem::path& folder, std::span<const ImageSeries> all) {
  const Tags tags = dicom::scan_tags(all.front().header(), all.front().layout());
  // Above the numbers that a scanner gives to its own series of the study.
  Index number = 1000;
  for (const Stack& stack : all.front().layout().stacks()) {
    for (const ImageSeries& series : all) {
      write_series(outputs, folder, {series, stack, false}, tags, ++number);
      if (series.is_complex()) write_series(outputs, folder, {series, stack, true}, tags, ++number);
    }
  }
}

}  // namespace mrirecon
