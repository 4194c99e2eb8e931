#pragma once

#include "io/images/series.hpp"
#include "io/outputs.hpp"
#include "recon/scan/timeline.hpp"

namespace mrirecon {

/// Throws unless the path names a format and can be written. Its folder is made.
void check_image_path(Outputs& outputs, const std::filesystem::path& path);

/// Whether writing to this path would replace, or mingle with, images that are not known to be of the scan with this
/// hash. Only a NIfTI tells its scan.
bool holds_another_scan(const std::filesystem::path& path, const std::string& scan_hash);

/// Takes the images of a job, and writes them in the format that a path's ending names. Series after the first, and
/// slices that do not form one volume, go to files beside that path.
class ImageFiles {
 public:
  /// Throws now if the format cannot hold these images, and reserves every file that it needs. The outputs, the scan,
  /// the layout and the journal must outlive this.
  ImageFiles(Outputs& outputs, std::filesystem::path path, const ScanSource& scan, const ScanLayout& layout,
             std::span<const Series> series, Journal& journal);

  void set(Index series, Index slice, Index frame, std::span<const Complex> image) {
    series_[series].set(slice, frame, image);
  }
  void write();

  [[nodiscard]] std::span<const ImageSeries> series() const { return series_; }
  [[nodiscard]] bool has_sidecar_at(const std::filesystem::path& path) const;

 private:
  struct Part {
    std::filesystem::path path;
    ImageSeries* series;
    Stack stack;
  };

  void plan_parts(const ScanLayout& layout);
  void plan_sidecars();
  void warn_of_earlier_images();

  Outputs& outputs_;
  Journal& journal_;
  std::filesystem::path path_;
  Timeline timeline_;
  std::vector<ImageSeries> series_;
  /// These are empty for DICOM.
  std::vector<Part> parts_;
  std::vector<Part> sidecars_;
  /// The files of diffusion tables and of the breathing, with their text.
  std::map<std::filesystem::path, std::string> tables_;
};

}  // namespace mrirecon
