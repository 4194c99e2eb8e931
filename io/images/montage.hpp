#pragma once

#include <cstdint>

#include "io/images/series.hpp"

namespace mrirecon {

struct Picture {
  Index width;
  Index height;
  /// Row by row from the top.
  std::vector<std::uint8_t> pixels;
};

/// Up to 36 evenly spread planes, in one grey scale and with square pixels, each turned as a radiologist views the
/// nearest of the axial, coronal and sagittal planes.
Picture make_montage(const ImageSeries& series);

}  // namespace mrirecon
