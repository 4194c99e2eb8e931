#include "server/image_encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/images/series.hpp"
#include "io/mrd/message_writer.hpp"

namespace mrirecon {

void ImageEncoder::add(const StreamedImage& made) {
  const Series& series = made.series;
  Image image{made.series_number,
              {series.name, series.description, series.values, series.units},
              made.label,
              stored_values(made.values, series.values)};
  const auto repetition = [](const Image& of) { return of.label.readout.counters.repetition; };
  if (!first_volume_.empty() && repetition(image) != repetition(first_volume_.front())) release(true);
  measure(image);
  if (bits_ == 0 || count_ > 0 || (first_volume_.empty() && series.values == Values::complex))
    return send_(encode(std::move(image)));
  image.charge = reserve_(static_cast<double>(bytes_of(image.values).size()));
  first_volume_.push_back(std::move(image));
}

void ImageEncoder::release(bool is_last) {
  std::set<std::uint16_t> slices;
  for (const Image& image : first_volume_) slices.insert(image.label.readout.counters.slice);
  if (!is_last && (slices_ == 0 || std::ssize(slices) < slices_)) return;
  for (Image& image : std::exchange(first_volume_, {})) send_(encode(std::move(image)));
}

void ImageEncoder::measure(const Image& image) {
  float& largest = scales_[image.series_number].largest;
  for (const float value : image.values) largest = std::max(largest, std::abs(value));
}

std::string ImageEncoder::encode(Image image) {
  const Values kind = image.series.values;
  Scale& sent = scales_[image.series_number];
  wire::Image header = wire::pack(image.label, kind);
  header.image_series_index = image.series_number;
  header.image_index = ++sent.images;
  ++count_;
  HostArray<float>& values = image.values;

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
  if (integers && !is_time && sent.largest > sent.slope * top) {
    if (sent.slope > 0)
      journal_.warn(
          "scale",
          "an image was too bright for the integer scale of its series, which changes from there on; see RescaleSlope");
    sent.slope = 4 * double{sent.largest} / top;
  }
  const double slope = integers && sent.slope > 0 ? sent.slope : 1;
  const auto text = [](double value) { return fmt::format("{:.9g}", value); };
  // MRD's window applies to the rescaled values and is read as whole numbers, which cannot frame small ones.
  Attributes more;
  if (const double white = is_time ? longest_shown(values) : sent.largest; white >= 10 && white < 1e9) {
    more["WindowCenter"] = std::to_string(is_signed ? 0 : std::llround(white / 2));
    more["WindowWidth"] = std::to_string(std::llround((is_signed ? 2 : 1) * white));
  }
  if (!image.series.name.empty()) more["SeriesName"] = image.series.name;
  if (!integers) return image_message(header, image_attributes(image.series, image.label, more), bytes_of(values));

  more.insert({{"RescaleSlope", text(slope)}, {"RescaleIntercept", "0"}});
  header.data_type = is_signed ? ISMRMRD::ISMRMRD_SHORT : ISMRMRD::ISMRMRD_USHORT;
  std::vector<std::uint16_t> pixels(values.size());
  std::ranges::transform(values, pixels.begin(),
                         [slope](float value) { return static_cast<std::uint16_t>(std::lround(value / slope)); });
  return image_message(header, image_attributes(image.series, image.label, more), bytes_of(pixels));
}

}  // namespace mrirecon
