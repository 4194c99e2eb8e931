#pragma once

#include <set>

#include "engine/stream/scan_stream.hpp"

namespace mrirecon {

/// Makes the messages of a scan's images. Real values go as floats, or as integers of some bits.
///
/// A scanner may show integers as they are, so a series has one scale. Its first volume sets that, and waits until it
/// is whole: the brightest voxel gets a quarter of the range. A later image that would still clip lowers the scale from
/// there on, with a warning. RescaleSlope always gives the true values back.
class ImageEncoder {
 public:
  using Send = std::function<void(std::string)>;
  using Reserve = decltype(StreamHost::reserve);

  /// 0 bits means floats. `slices` is the number that the header promises, or 0.
  ImageEncoder(int bits, Index slices, Journal& journal, Reserve reserve, Send send)
      : bits_(bits), slices_(slices), journal_(journal), reserve_(std::move(reserve)), send_(std::move(send)) {}

  void add(const StreamedImage& made);
  /// For the end of each part. It sends the first volume if that is whole, or if no more is to come.
  void release(bool is_last);

  [[nodiscard]] Index count() const { return count_; }

 private:
  struct Image {
    Index series_number;
    Series series;
    ImageLabel label;
    HostArray<float> values;
    std::shared_ptr<void> charge = {};
  };
  struct Scale {
    std::uint16_t images = 0;
    double slope = 0;
    float largest = 0;
  };

  void measure(const Image& image);
  [[nodiscard]] std::string encode(Image image);

  int bits_;
  Index slices_;
  Journal& journal_;
  Reserve reserve_;
  Send send_;
  Index count_ = 0;
  std::map<Index, Scale> scales_;
  std::vector<Image> first_volume_;
};

}  // namespace mrirecon
