#pragma once

#include <span>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// The images of a scan as they are written: floats [frame][slice][voxel], magnitudes or complex pairs.
class ImageSeries {
 public:
  /// Starts blank. The header and the layout must outlive it.
  ImageSeries(const ScanHeader& header, const ScanLayout& layout, bool is_complex)
      : header_(header),
        layout_(layout),
        is_complex_(is_complex),
        image_floats_(voxels(layout.grid.image) * (is_complex ? 2 : 1)),
        values_(image_floats_ * layout.slices.size() * layout.frames.size()) {}

  void set(Index slice, Index frame, std::span<const Complex> image);

  [[nodiscard]] const ScanHeader& header() const { return header_; }
  [[nodiscard]] const ScanLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  [[nodiscard]] std::span<const float> values() const { return values_; }
  [[nodiscard]] std::span<const float> image(Index slice, Index frame) const {
    return values().subspan(offset(slice, frame), image_floats_);
  }
  /// By its index among the voxels of all images.
  [[nodiscard]] Complex voxel(Index i) const {
    return is_complex_ ? Complex{values_[2 * i], values_[2 * i + 1]} : Complex{values_[i], 0};
  }

 private:
  [[nodiscard]] Index offset(Index slice, Index frame) const {
    return (frame * std::ssize(layout_.slices) + slice) * image_floats_;
  }

  const ScanHeader& header_;
  const ScanLayout& layout_;
  bool is_complex_;
  Index image_floats_;
  std::vector<float> values_;
};

/// Summed in double precision, since the squares of a scanner's values may not fit a float.
inline float magnitude(Complex value) {
  return static_cast<float>(std::sqrt(double{value.re} * value.re + double{value.im} * value.im));
}

}  // namespace mrirecon
