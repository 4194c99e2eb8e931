#pragma once

#include <functional>
#include <string>

#include "io/mrd/wire.hpp"

namespace mrirecon {

/// The messages of an MRD v1 stream.
enum class MessageId : std::uint16_t {
  config_name = 1,
  config_text = 2,
  header = 3,
  close = 4,
  text = 5,
  /// These two are Gadgetron's.
  query = 6,
  response = 7,
  acquisition = 1008,
  image = 1022,
  waveform = 1026,
  array = 1030
};

struct Message {
  MessageId id;
  /// Of a config, a header, a text, a query or an image's attributes, up to any NUL.
  std::string text = {};
  /// Of an acquisition.
  AcquisitionHeader readout = {};
  wire::Image image = {};
  /// Of a query.
  std::uint64_t correlation = 0;
  /// What follows, and is left for the caller to read or pass over: an acquisition's trajectory and samples, an image's
  /// pixels, or the values of a waveform or an array.
  std::size_t payload_bytes = 0;
  /// Of a waveform of the breathing, whose first channel has this many values.
  std::uint32_t time_stamp = 0;
  float sample_us = 0;
  std::size_t breathing_samples = 0;
};

/// Parses a stream. Every length is checked against the limits before anything is allocated for it.
class MessageReader {
 public:
  /// Reads exactly that many bytes, or throws. Where `to` is null it passes over them.
  using Read = std::function<void(void* to, std::size_t bytes)>;

  explicit MessageReader(Read read) : read_(std::move(read)) {}

  Message next();

  /// Whether a stream can begin with these bytes.
  static bool can_begin(std::string_view bytes);

 private:
  template <class T>
  T get() {
    T value;
    read_(&value, sizeof value);
    return value;
  }
  std::string text(std::uint64_t bytes);

  Read read_;
  Index acquisitions_ = 0;
};

}  // namespace mrirecon
