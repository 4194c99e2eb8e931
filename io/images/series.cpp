#include "io/images/series.hpp"

#include <algorithm>
#include <cstring>

namespace mrirecon {

void ImageSeries::set(Index slice, Index frame, std::span<const Complex> image) {
  float* to = values_.data() + offset(slice, frame);
  if (is_complex_) {
    std::memcpy(to, image.data(), image.size_bytes());
  } else {
    std::ranges::transform(image, to, magnitude);
  }
}

}  // namespace mrirecon
