#pragma once

#include "io/images/series.hpp"
#include "io/outputs.hpp"

namespace mrirecon {

/// Throws unless the path names a format and can be written. A folder for DICOM is made.
void check_image_path(Outputs& outputs, const std::filesystem::path& path);

/// Takes the images of a job, and writes them in the format that a path's ending names. Series after the first, and
/// slices that do not form one volume, go to files beside that path.
class ImageFiles {
 public:
  /// Throws now if the format cannot hold these images, and reserves every file that it needs. The outputs, the scan
  /// and the layout must outlive this.
  ImageFiles(Outputs& outputs, std::filesystem::path path, const ScanSource& scan, const ScanLayout& layout,
             std::span<const Series> series, Journal& journal);

  void set(Index series, Index slice, Index frame, std::span<const Complex> image) {
    series_[series].set(slice, frame, image);
  }
  void write();

 private:
  struct Part {
    std::filesystem::path path;
    const ImageSeries* series;
    Stack stack;
  };

  Outputs& outputs_;
  std::filesystem::path path_;
  std::vector<ImageSeries> series_;
  /// Empty for DICOM.
  std::vector<Part> parts_;
  /// Empty if no list of frames is written.
  std::filesystem::path sidecar_;
};

}  // namespace mrirecon
