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

  [[nodiscard]] bool is_quantitative() const { return !units.empty(); }
  [[nodiscard]] bool is_time() const { return units == "ms"; }
};

/// Where and when one image was acquired.
struct ImageLabel {
  Geometry geometry;
  /// Its first readout, with the image's own counters.
  AcquisitionHeader readout;
};

ImageLabel label_of(const ScanSource& source, const Slice& slice, const FrameKey& frame);

/// A work unit's part of one series, on the host and on the solved grid: [frame][voxel], to be multiplied by `scale`.
struct Images {
  std::vector<Complex> values;
  float scale = 1;
};

}  // namespace mrirecon
