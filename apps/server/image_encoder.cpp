#include "server/image_encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/images/series.hpp"
#include "io/mrd/message_writer.hpp"

namespace mrirecon {
namespace {

/// The power of ten that leaves room for three times the median of the times that are not 0, or 0 if all are. The
/// largest will not do, since some voxel at an edge always fits a time without end.
double step_of_times(std::vector<float> times, double top) {
  std::erase(times, 0.0F);
  if (times.empty()) return 0;
  const auto median = times.begin() + std::ssize(times) / 2;
  std::nth_element(times.begin(), median, times.end());
  return std::pow(10, std::ceil(std::log10(3 * *median / top)));
}

}  // namespace

std::string ImageEncoder::encode(const StreamedImage& image) {
  const Values kind = image.series.values;
  Sent& sent = series_[image.series_number];
  wire::Image header = wire::pack(image.label, kind);
  header.image_series_index = image.series_number;
  header.image_index = ++sent.images;
  ++count_;
  std::vector<float> values = stored_values(image.values, kind);

  const bool integers = bits_ > 0 && kind != Values::complex;
  const bool is_time = image.series.units == "ms";
  const bool is_signed = kind == Values::real && !is_time;
  const double top = std::exp2(bits_ - (is_signed ? 1 : 0)) - 1;
  if (integers && is_time) {
    if (sent.slope == 0) sent.slope = step_of_times(values, top);
    const auto longest = static_cast<float>(sent.slope * top);
    if (std::ranges::max(values) > longest && image.series.name.empty())
      journal_.warn("long times",
                    fmt::format("integer pixels hold times up to {:g} ms, and longer ones are sent as that", longest));
    for (float& value : values) value = std::min(value, longest);
  }
  for (const float value : values) sent.largest = std::max(sent.largest, std::abs(value));
  if (integers && !is_time && sent.largest > sent.slope * top) {
    if (sent.slope > 0)
      journal_.warn(
          "scale",
          "an image was too bright for the integer scale of its series, which changes from there on; see RescaleSlope");
    sent.slope = 4 * double{sent.largest} / top;
  }
  const double slope = integers && sent.slope > 0 ? sent.slope : 1;
  const auto text = [](double value) { return fmt::format("{:.9g}", value); };
  Attributes more{{"WindowCenter", text(is_signed ? 0 : sent.largest / slope / 2)},
                  {"WindowWidth", text((is_signed ? 2 : 1) * sent.largest / slope)}};
  if (!image.series.name.empty()) more["SeriesName"] = image.series.name;
  if (!integers)
    return image_message(header, image_attributes(image.series, image.label.geometry, more), bytes_of(values));

  more.insert({{"RescaleSlope", text(slope)}, {"RescaleIntercept", "0"}});
  header.data_type = is_signed ? ISMRMRD::ISMRMRD_SHORT : ISMRMRD::ISMRMRD_USHORT;
  std::vector<std::uint16_t> pixels(values.size());
  std::ranges::transform(values, pixels.begin(),
                         [slope](float value) { return static_cast<std::uint16_t>(std::lround(value / slope)); });
  return image_message(header, image_attributes(image.series, image.label.geometry, more), bytes_of(pixels));
}

}  // namespace mrirecon
