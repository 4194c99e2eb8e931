#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/base/volume.hpp"

namespace mrirecon {

/// The samples of a Cartesian frame that lie within `kept` cells around the echo, as a scan of the matrix `small`.
Frame centre_of_lines(Device& host, const Frame& frame, const Shape& echo, const Shape& kept, const Shape& small);

enum class SparseCentreFault {
  /// The lines of a lattice alone fit a folded image as well as the true one.
  too_few_neighbours,
  may_fold_over
};

/// A calibration block of `side` cells for Cartesian lines that do not fill one, from the image and the coil profiles
/// that together fit the centre of k-space.
std::variant<Volumes, SparseCentreFault> complete_centre(const Frame& frame, const Shape& echo, Index side);

}  // namespace mrirecon
