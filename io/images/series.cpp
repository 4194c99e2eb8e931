#include "io/images/series.hpp"

#include <algorithm>
#include <cstring>

namespace mrirecon {

std::vector<float> stored_values(std::span<const Complex> image, Values values) {
  std::vector<float> floats(image.size() * (values == Values::complex ? 2 : 1));
  if (values == Values::complex) {
    std::memcpy(floats.data(), image.data(), image.size_bytes());
  } else if (values == Values::real) {
    std::ranges::transform(image, floats.begin(), &Complex::re);
  } else {
    std::ranges::transform(image, floats.begin(), magnitude);
  }
  return floats;
}

float longest_shown(std::vector<float> times) {
  std::erase(times, 0.0F);
  if (times.empty()) return 0;
  const auto median = times.begin() + std::ssize(times) / 2;
  std::nth_element(times.begin(), median, times.end());
  return 3 * *median;
}

ImageSeries::ImageSeries(const ScanSource& scan, const ScanLayout& layout, Series info, File scratch)
    : scan_(scan),
      layout_(layout),
      info_(std::move(info)),
      scratch_(std::move(scratch)),
      floats_(voxels(layout.grid.image) * (is_complex() ? 2 : 1)) {
  scratch_.resize(offset(0, frames()));
}

void ImageSeries::set(Index slice, Index frame, std::span<const Complex> image) {
  scratch_.write(offset(slice, frame), stored_values(image, info_.values).data(), floats_ * sizeof(float));
}

std::vector<float> ImageSeries::image(Index slice, Index frame) const {
  std::vector<float> values(floats_);
  scratch_.read(offset(slice, frame), values.data(), floats_ * sizeof(float));
  return values;
}

}  // namespace mrirecon
