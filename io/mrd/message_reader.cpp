#include "io/mrd/message_reader.hpp"

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {
namespace {

std::size_t bytes_of_values(std::uint16_t type, double count) {
  constexpr int sizes[] = {0, 2, 2, 4, 4, 4, 8, 8, 16};
  if (type == 0 || type >= std::size(sizes))
    throw Error("the stream has an image or array of the unknown data type {}", type);
  if (!(count * sizes[type] <= limits::message_bytes)) {
    throw Error("the stream has an image, array or waveform past the limit of {} MiB", limits::message_bytes >> 20);
  }
  return static_cast<std::size_t>(count * sizes[type]);
}

}  // namespace

bool MessageReader::can_begin(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[1] == 0 && bytes[0] >= 1 && bytes[0] <= 5;
}

std::string MessageReader::text(std::uint64_t bytes) {
  if (bytes > limits::header_bytes) {
    throw Error("the stream has a header or text of {} bytes, and the limit is {} MiB", bytes,
                limits::header_bytes >> 20);
  }
  std::string text(bytes, '\0');
  read_(text.data(), bytes);
  text.resize(std::min(text.find('\0'), text.size()));
  return text;
}

Message MessageReader::next() {
  const auto id = get<MessageId>();
  switch (id) {
    case MessageId::config_name:
      return {id, text(1024)};
    case MessageId::config_text:
    case MessageId::header:
    case MessageId::text:
      return {id, text(get<std::uint32_t>())};
    case MessageId::close:
      return {id};
    case MessageId::query:
      get<std::uint64_t>();
      [[fallthrough]];
    case MessageId::response: {
      const auto correlation = get<std::uint64_t>();
      return {.id = id, .text = text(get<std::uint64_t>()), .correlation = correlation};
    }
    case MessageId::acquisition: {
      const AcquisitionHeader header = wire::unpack_checked(get<wire::Readout>(), acquisitions_++);
      return {.id = id, .readout = header, .payload_bytes = header.payload_bytes()};
    }
    case MessageId::image: {
      const auto image = get<wire::Image>();
      const double count = 1.0 * image.matrix_size[0] * image.matrix_size[1] * image.matrix_size[2] * image.channels;
      return {.id = id,
              .text = text(get<std::uint64_t>()),
              .image = image,
              .payload_bytes = bytes_of_values(image.data_type, count)};
    }
    case MessageId::waveform: {
      struct Fields {
        std::array<char, 24> unused;
        std::uint32_t time_stamp;
        std::uint16_t samples;
        std::uint16_t channels;
        float sample_us;
        std::uint16_t id;
      };
      static_assert(sizeof(Fields) == 40);
      const auto fields = get<Fields>();
      const bool is_breathing = fields.id == Waveform::breathing_id && fields.channels > 0;
      return {.id = id,
              .payload_bytes = bytes_of_values(ISMRMRD::ISMRMRD_UINT, 1.0 * fields.samples * fields.channels),
              .time_stamp = fields.time_stamp,
              .sample_us = fields.sample_us,
              .breathing_samples = is_breathing ? fields.samples : 0U};
    }
    case MessageId::array: {
      const auto fields = get<std::array<std::uint16_t, 3>>();
      if (fields[2] > 7) throw Error("the stream has an array of {} axes, and MRD allows 7", fields[2]);
      double count = 1;
      for (int axis = 0; axis < fields[2]; ++axis) count *= static_cast<double>(get<std::uint64_t>());
      return {.id = id, .payload_bytes = bytes_of_values(fields[0], count)};
    }
  }
  throw Error("the stream is damaged or is not MRD v1: it has a message of the unknown type {} after {} acquisitions",
              static_cast<int>(id), acquisitions_);
}

}  // namespace mrirecon
