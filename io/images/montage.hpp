#pragma once

#include "io/images/series.hpp"
#include "io/images/views.hpp"

namespace mrirecon {

/// Up to 36 evenly spread planes in one grey scale, each with at most `most_pixels` along a side.
Picture make_montage(const ImageSeries& series, Index most_pixels = 2048);

}  // namespace mrirecon
