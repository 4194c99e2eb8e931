#pragma once

#include <string>
#include <vector>

#include "recon/scan/layout.hpp"

namespace mrirecon {

/// What is stored of a complex voxel.
enum class Values { magnitude, complex, real };

/// One kind of image that a job makes, for each slice of its layout and each of `frames`.
struct Series {
  /// Empty for the job's main images. Otherwise a word for file names.
  std::string name;
  std::string description;
  Values values = Values::magnitude;
  /// Empty for the scan's own arbitrary units, and "1" for a ratio.
  std::string units;
  std::vector<FrameKey> frames;
  /// Whether an image is made from all contrasts, and so has no echo or inversion time.
  bool fits_contrasts = false;
  /// Whether its frames are the channels of one image.
  bool is_by_coil = false;

  [[nodiscard]] bool is_quantitative() const { return !units.empty(); }
  [[nodiscard]] bool is_time() const { return units == "ms"; }
};

/// The names of all further series that any pipeline makes, by which the files of an earlier run are found.
inline constexpr std::string_view companion_names[] = {
    "gfactor", "magnitude", "m0", "residual", "error", "leakage", "md", "fa", "coefficients", "t2", "background"};

/// Where and when one image was acquired.
struct ImageLabel {
  Geometry geometry;
  /// Its first readout, with the image's own counters.
  AcquisitionHeader readout;
  std::optional<double> echo_time_ms = {};
  std::optional<double> inversion_time_ms = {};
  std::optional<DiffusionWeighting> diffusion = {};
};

/// An image's entry in the header's diffusion table, if it has one with all its numbers.
std::optional<DiffusionWeighting> weighting_of(const ScanHeader& header, const FrameKey& frame);

ImageLabel label_of(const ScanSource& source, const Slice& slice, const Series& series, const FrameKey& frame);

/// A batch's part of one series, on the host and on the solved grid: [frame][slice][voxel], to be multiplied by
/// `scale`.
struct Images {
  std::vector<Complex> values;
  float scale = 1;
  /// Where the batch's one frame pools its contrasts and gives several images: the contrast of each.
  std::vector<std::uint16_t> contrasts = {};
  /// Where the images are not those of the batch's frames: the place of each among the frames of the series.
  std::vector<Index> frames = {};
};

}  // namespace mrirecon
