#pragma once

#include "pipelines/stream/held.hpp"
#include "recon/journal.hpp"

namespace mrirecon {

/// Makes the messages of a scan's images. Real values go as floats, or as integers of some bits.
///
/// A series has one scale, which has to be set from its first image: that is given a quarter of the range. An image
/// that would still clip lowers the scale from there on, with a warning. RescaleSlope always gives the true values
/// back.
class ImageEncoder {
 public:
  /// 0 bits means floats.
  ImageEncoder(int bits, Journal& journal) : bits_(bits), journal_(journal) {}

  std::string encode(const StreamedImage& image);
  [[nodiscard]] Index count() const { return count_; }

 private:
  struct Sent {
    std::uint16_t images = 0;
    double slope = 0;
    float largest = 0;
  };

  int bits_;
  Journal& journal_;
  Index count_ = 0;
  std::map<Index, Sent> series_;
};

}  // namespace mrirecon
