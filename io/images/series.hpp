#pragma once

#include <span>

#include "io/files.hpp"
#include "primitives/core/host_memory.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/series.hpp"

namespace mrirecon {

/// The floats that are stored of an image: one for each voxel, or two if it is complex.
HostArray<float> stored_values(std::span<const Complex> image, Values values);

/// The longest relaxation time worth a grey of its own: three times the median of those that are not 0, or else 0. The
/// largest will not do, since some voxel at an edge always fits a time without end.
float longest_shown(std::span<const float> all);

/// The images of a series on their way to a file. They come slice by slice and leave frame by frame. All but the last
/// wait in a scratch file, so that memory does not grow with their number.
class ImageSeries {
 public:
  /// Starts blank. The scan and the layout must outlive it.
  ImageSeries(const ScanSource& scan, const ScanLayout& layout, Series info, File scratch);

  void set(Index slice, Index frame, std::span<const Complex> image);
  [[nodiscard]] HostArray<float> image(Index slice, Index frame) const;
  /// Turns the scratch file into a file of a NIfTI header and all images, frame by frame, which spares their copying.
  /// Returns false where the system cannot. No image may be set afterwards.
  [[nodiscard]] bool become_file(const std::filesystem::path& path, std::string_view header);
  [[nodiscard]] ImageLabel label(Index slice, Index frame) const {
    return label_of(scan_, layout_.slices[slice], info_, info_.frames[frame]);
  }

  [[nodiscard]] const ScanSource& scan() const { return scan_; }
  [[nodiscard]] const ScanHeader& header() const { return scan_.header; }
  [[nodiscard]] const ScanLayout& layout() const { return layout_; }
  [[nodiscard]] const Series& info() const { return info_; }
  [[nodiscard]] bool is_complex() const { return info_.values == Values::complex; }
  [[nodiscard]] Index slices() const { return std::ssize(layout_.slices); }
  [[nodiscard]] Index frames() const { return std::ssize(info_.frames); }
  /// A voxel of an image's floats.
  [[nodiscard]] Complex voxel(std::span<const float> image, Index i) const {
    return is_complex() ? Complex{image[2 * i], image[2 * i + 1]} : Complex{image[i], 0};
  }
  /// What a picture shows of it.
  [[nodiscard]] float shown(std::span<const float> image, Index i) const {
    return is_complex() ? magnitude(voxel(image, i)) : image[i];
  }

 private:
  /// The scratch file leaves room for this header.
  static constexpr std::size_t header_bytes = 352;

  [[nodiscard]] std::uint64_t offset(Index slice, Index frame) const {
    return header_bytes + (frame * slices() + slice) * floats_ * sizeof(float);
  }

  const ScanSource& scan_;
  const ScanLayout& layout_;
  Series info_;
  File scratch_;
  Index floats_;
  HostArray<float> last_;
  std::uint64_t last_offset_ = 0;
};

}  // namespace mrirecon
