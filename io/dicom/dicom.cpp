#include "io/dicom/dicom.hpp"

#include <algorithm>

#include "io/dicom/plane_module.hpp"
#include "io/dicom/values.hpp"
#include "io/utf8.hpp"
#include "primitives/core/error.hpp"
#include "primitives/core/modules.hpp"

namespace mrirecon {
namespace {

using dicom::Tags;

struct DicomSeries {
  const ImageSeries& series;
  const Stack& stack;
  const Timeline& timeline;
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
          {"0028|1053", dicom::decimal(slope)},
          {"0028|1054", "US"}};
}

void write_plane(const std::filesystem::path& path, const Tags& tags, std::span<const float> values) {
  static const auto encode =
      reinterpret_cast<decltype(&mrirecon_encode_dicom_plane)>(load_module("dicom", "mrirecon_encode_dicom_plane"));
  const double slope = std::stod(tags.at("0028|1053"));
  std::vector<std::int16_t> pixels(values.size());
  std::ranges::transform(values, pixels.begin(),
                         [slope](float value) { return static_cast<std::int16_t>(std::lround(value / slope)); });
  std::string bytes;
  if (!encode(tags, pixels, bytes)) throw Error("{} could not be encoded as DICOM", path.filename().string());
  write_file(path, bytes);
}

void write_series(Outputs& outputs, const std::filesystem::path& folder, const DicomSeries& images, Tags tags,
                  Index number) {
  const ImageSeries& series = images.series;
  const Series& info = series.info();
  const Shape& matrix = series.layout().grid.image;
  const Triple<double>& voxel_mm = images.stack.geometry.voxel_mm;
  const std::string uid = dicom::fresh_uid();
  tags.merge(intensity_tags(images));
  tags.merge(Tags{{"0008|0008", images.is_phase               ? R"(ORIGINAL\PRIMARY\P)"
                                : info.values == Values::real ? R"(DERIVED\PRIMARY\OTHER)"
                                                              : R"(ORIGINAL\PRIMARY\M)"},
                  {"0008|103e", "mrirecon " + info.description + (images.is_phase ? ", phase" : "")},
                  {"0018|0088", dicom::decimal(voxel_mm.z)},
                  {"0020|000e", uid},
                  {"0020|0011", std::to_string(number)},
                  {"0020|0105", std::to_string(series.frames())},
                  {"0028|0010", std::to_string(matrix.y)},
                  {"0028|0011", std::to_string(matrix.x)},
                  {"0028|0030", dicom::decimal(voxel_mm.y) + "\\" + dicom::decimal(voxel_mm.x)}});
  Index instance = 0;
  for (Index frame = 0; frame < series.frames(); ++frame) {
    for (const Index slice : images.stack.slices) {
      const HostArray<float> values = images.values(slice, frame);
      for (Index plane = 0; plane < matrix.z; ++plane) {
        Tags own = dicom::plane_tags(series.header(), images.timeline, series.label(slice, frame), plane);
        own.insert(tags.begin(), tags.end());
        own.merge(Tags{{"0008|0018", dicom::fresh_uid()},
                       {"0020|0013", std::to_string(++instance)},
                       {"0020|0100", std::to_string(frame + 1)}});
        const std::string name = fmt::format("{}_{}_{:05}.dcm", number, uid.substr(uid.size() - 8), instance);
        write_plane(outputs.stage(folder / name), own,
                    std::span(values).subspan(plane * matrix.x * matrix.y, matrix.x * matrix.y));
      }
    }
  }
}

}  // namespace

void write_dicom(Outputs& outputs, const std::filesystem::path& folder, std::span<const ImageSeries> all,
                 const Timeline& timeline, Journal& journal) {
  const ScanHeader& header = all.front().header();
  if (std::ranges::any_of(header.details,
                          [](const auto& detail) { return valid_utf8(detail.second) != detail.second; })) {
    journal.warn(
        "text",
        "the header has text that is not UTF-8 and declares no other encoding, so DICOM has U+FFFD for those letters");
  }
  const Tags tags = dicom::scan_tags(all.front().scan(), all.front().layout(), timeline);
  // These lie above the numbers that a scanner gives to its own series of the study, and keep their order.
  Index number = 1000 + 100 * std::llround(std::min(header.positive("initialSeriesNumber").value_or(0), 1e7));
  for (const Stack& stack : all.front().layout().stacks()) {
    for (const ImageSeries& series : all) {
      write_series(outputs, folder, {series, stack, timeline, false}, tags, ++number);
      if (series.is_complex()) write_series(outputs, folder, {series, stack, timeline, true}, tags, ++number);
    }
  }
}

}  // namespace mrirecon
