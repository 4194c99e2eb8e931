#pragma once

#include <functional>
#include <string>

#include "recon/scan/acquisition.hpp"

namespace mrirecon {

/// The messages of an MRD v1 stream.
enum class MessageId : std::uint16_t {
  config_name = 1,
  config_text = 2,
  header = 3,
  close = 4,
  text = 5,
  acquisition = 1008,
  image = 1022,
  waveform = 1026,
  array = 1030
};

struct Message {
  MessageId id;
  /// Of a config, a header or a text, up to any NUL.
  std::string text = {};
  /// Of an acquisition.
  AcquisitionHeader readout = {};
};

/// Parses a stream. Every length is checked against the limits before anything is allocated for it.
class MessageReader {
 public:
  /// Reads exactly that many bytes, or throws. Where `to` is null it passes over them.
  using Read = std::function<void(void* to, std::size_t bytes)>;

  explicit MessageReader(Read read) : read_(std::move(read)) {}

  /// An acquisition's trajectory and samples are the next bytes, and the caller must read them or pass over them. The
  /// contents of images, waveforms and arrays are passed over.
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
  AcquisitionHeader readout();
  void skip_values(std::uint16_t type, double count);

  Read read_;
  Index acquisitions_ = 0;
};

}  // namespace mrirecon
