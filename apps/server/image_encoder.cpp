#include "server/image_encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/images/series.hpp"
#include "io/mrd/message_writer.hpp"

namespace mrirecon {

std::string ImageEncoder::encode(const StreamedImage& image) {
  const Values kind = image.series.values;
  Sent& sent = series_[image.series_number];
  wire::Image header = wire::pack(image.label, kind);
  header.image_series_index = image.series_number;
  header.image_index = ++sent.images;
  ++count_;
  HostArray<float> values = stored_values(image.values, kind);

  const bool integers = bits_ > 0 && kind != Values::complex;
  const bool is_time = image.series.is_time();
  const bool is_signed = kind == Values::real && !is_time;
  const double top = std::exp2(bits_ - (is_signed ? 1 : 0)) - 1;
  if (integers && is_time) {
    if (sent.slope == 0) sent.slope = std::pow(10, std::ceil(std::log10(longest_shown(values) / top)));
    const auto longest = static_cast<float>(sent.slope * top);
    if (std::ranges::max(values) > longest) {
      journal_.warn(
          "clipped " + image.series.description,
          fmt::format("{}: integer pixels reach {:g}, and more is sent as that", image.series.description, longest));
    }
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
  const double white = (is_time ? longest_shown(values) : sent.largest) / slope;
  Attributes more{{"WindowCenter", text(is_signed ? 0 : white / 2)},
                  {"WindowWidth", text((is_signed ? 2 : 1) * white)}};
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
