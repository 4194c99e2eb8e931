#include "io/images/series.hpp"

#include <algorithm>

namespace mrirecon {

HostArray<float> stored_values(std::span<const Complex> image, Values values) {
  HostArray<float> floats(image.size() * (values == Values::complex ? 2 : 1));
  if (values == Values::complex) {
    copy_on_host(floats.data(), image.data(), image.size_bytes());
  } else {
#pragma omp parallel for if (image.size() > (1U << 18))
    for (std::size_t i = 0; i < image.size(); ++i)
      floats[i] = values == Values::real ? image[i].re : magnitude(image[i]);
  }
  return floats;
}

float longest_shown(std::span<const float> all) {
  std::vector<float> times(all.begin(), all.end());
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
  if (!last_.empty()) scratch_.write(last_offset_, last_.data(), floats_ * sizeof(float));
  last_ = stored_values(image, info_.values);
  last_offset_ = offset(slice, frame);
}

bool ImageSeries::become_file(const std::filesystem::path& path, std::string_view header) {
  if (header.size() != header_bytes || !scratch_.link(path)) return false;
  scratch_.write(0, header.data(), header.size());
  if (!last_.empty()) scratch_.write(last_offset_, last_.data(), floats_ * sizeof(float));
  return true;
}

HostArray<float> ImageSeries::image(Index slice, Index frame) const {
  HostArray<float> values(floats_);
  if (!last_.empty() && offset(slice, frame) == last_offset_) {
    copy_on_host(values.data(), last_.data(), floats_ * sizeof(float));
  } else {
    scratch_.read(offset(slice, frame), values.data(), floats_ * sizeof(float));
  }
  return values;
}

}  // namespace mrirecon
