#pragma once

#include "primitives/core/footprint.hpp"
#include "recon/assembly/frame.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {

/// The samples of the central box of each image's k-space, which are transformed so many at once.
Volumes central_kspace(Device& device, const Buffer<Complex>& images, const Shape& shape, const Shape& box,
                       Index at_once);

struct RegriddedCentre {
  Volumes block;
  /// The fraction of the block that the trajectory samples densely enough.
  double coverage;
};

/// The Cartesian k-space around the echo of a non-Cartesian frame, by least squares: the largest block that is well
/// covered, from `largest_side` cells down to 12.
RegriddedCentre regrid_centre(Device& device, const Frame& frame, const Shape& echo, Index largest_side,
                              Index channels_at_once);

/// For a frame of so many samples.
Footprint regridding_footprint(Device& device, const Shape& shape, Index samples, Index channels, Index largest_side,
                               Index channels_at_once);

}  // namespace mrirecon
