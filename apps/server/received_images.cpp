#include "server/received_images.hpp"

#include <cstring>
#include <set>

#include "io/images/image_files.hpp"
#include "io/mrd/xml_header.hpp"
#include "io/output_file.hpp"
#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

FrameKey key_of(const wire::Image& image) { return {image.set, image.repetition, image.phase, image.contrast}; }

template <class Pixel>
std::vector<Complex> widen(const std::string& bytes, float slope) {
  std::vector<Pixel> pixels(bytes.size() / sizeof(Pixel));
  std::memcpy(pixels.data(), bytes.data(), bytes.size());
  if constexpr (std::is_same_v<Pixel, Complex>) {
    return pixels;
  } else {
    std::vector<Complex> values(pixels.size());
    std::ranges::transform(pixels, values.begin(), [slope](Pixel pixel) {
      return Complex{slope * static_cast<float>(pixel), 0};
    });
    return values;
  }
}

Series series_of(const Message& first, bool is_main) {
  Attributes attributes = parse_attributes(first.text);
  // The name goes into a file's, so it is taken only if it is a plain word.
  std::string name = attributes["SeriesName"];
  if (name.empty() || name.size() > 32 ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos) {
    name = fmt::format("series{}", int{first.image.image_series_index});
  }
  // The description goes into a line of a header.
  std::string description = attributes["SeriesDescriptionAdditional"].substr(0, 60);
  std::erase_if(description, [](char letter) { return letter < ' ' || letter > '~'; });
  const std::string& units = attributes["Units"];
  return {is_main ? "" : name, description.empty() ? "served" : description,
          first.image.data_type == ISMRMRD::ISMRMRD_CXFLOAT             ? Values::complex
          : first.image.image_type == ISMRMRD::ISMRMRD_IMTYPE_MAGNITUDE ? Values::magnitude
                                                                        : Values::real,
          units == "Hz" || units == "ms"             ? units
          : attributes["DataRole"] == "Quantitative" ? "1"
                                                     : ""};
}

}  // namespace

void ReceivedImages::add(const Message& message, std::string_view pixels) {
  scratch_.write(size_, pixels.data(), pixels.size());
  images_.push_back({message, std::exchange(size_, size_ + pixels.size())});
}

std::string ReceivedImages::pixels_of(const Image& image) const {
  std::string bytes(image.message.payload_bytes, '\0');
  scratch_.read(image.offset, bytes.data(), bytes.size());
  return bytes;
}

std::vector<Complex> ReceivedImages::values_of(const Image& image) const {
  const std::string stated = parse_attributes(image.message.text)["RescaleSlope"];
  const float slope = stated.empty() ? 1 : std::strtof(stated.c_str(), nullptr);
  switch (image.message.image.data_type) {
    case ISMRMRD::ISMRMRD_USHORT:
      return widen<std::uint16_t>(pixels_of(image), slope);
    case ISMRMRD::ISMRMRD_SHORT:
      return widen<std::int16_t>(pixels_of(image), slope);
    case ISMRMRD::ISMRMRD_FLOAT:
      return widen<float>(pixels_of(image), slope);
    case ISMRMRD::ISMRMRD_CXFLOAT:
      return widen<Complex>(pixels_of(image), 1);
    default:
      throw Error("the server's images are of a type that only .mrd can hold");
  }
}

void ReceivedImages::write(Outputs& outputs, const std::filesystem::path& path, ScanSource& scan,
                           const ReadingOptions& reading, Journal& journal) const {
  if (path.extension() == ".mrd") {
    OutputFile file(outputs.stage(path));
    file.write(text_message(MessageId::header, format_xml_header(scan.header, scan.index.front().channels)));
    for (const Image& image : images_)
      file.write(image_message(image.message.image, image.message.text, pixels_of(image)));
    file.write(close_message());
    return file.close();
  }

  Journal unheard;
  const ScanLayout layout = survey_scan(scan, reading, unheard);
  std::map<int, std::vector<const Image*>> by_series;
  for (const Image& image : images_) by_series[image.message.image.image_series_index].push_back(&image);
  std::vector<Series> all;
  for (const auto& entry : by_series) {
    std::set<FrameKey> keys;
    for (const Image* image : entry.second) keys.insert(key_of(image->message.image));
    all.push_back(series_of(entry.second.front()->message, all.empty()));
    all.back().frames.assign(keys.begin(), keys.end());
    const auto is_later_contrast = [](const FrameKey& key) { return key.contrast > 0; };
    const bool is_map = all.front().is_quantitative() && all.front().units != "1";
    all.back().fits_contrasts = is_map && std::ranges::none_of(keys, is_later_contrast);
  }
  ImageFiles files(outputs, path, scan, layout, all, journal);
  Index series = 0;
  for (const auto& entry : by_series) {
    for (const Image* image : entry.second) {
      const wire::Image& header = image->message.image;
      const auto slice = std::ranges::find(layout.slices, std::uint16_t{header.slice}, &Slice::counter);
      if (slice == layout.slices.end() || header.channels != 1 ||
          Shape{header.matrix_size[0], header.matrix_size[1], header.matrix_size[2]} != layout.grid.image) {
        throw Error("the server's images are not on the scan's slices and matrix; write them to .mrd");
      }
      const std::vector<FrameKey>& frames = all[series].frames;
      files.set(series, slice - layout.slices.begin(),
                std::ranges::lower_bound(frames, key_of(header)) - frames.begin(), values_of(*image));
    }
    ++series;
  }
  files.write();
}

}  // namespace mrirecon
