#pragma once

#include "recon/base/journal.hpp"
#include "recon/scan/header.hpp"

namespace mrirecon {

/// The matrices of a scan, with the gaps in its header filled.
struct Grid {
  /// The header's encoded matrix, and the field of view that sets the spacing of k-space.
  Shape encoded{};
  Triple<double> encoded_fov_mm{};
  /// The encoded field of view in voxels of the output. Transforms run on this.
  Shape transform{};
  /// The output, which is cut from the middle of `transform`.
  Shape image{};
  Triple<double> voxel_mm{};
  bool fov_known = true;
};

/// `volume` says whether the readouts encode the third axis; some 2D scans claim two partitions.
Grid make_grid(const EncodingSpace& space, bool volume, Journal& journal);

}  // namespace mrirecon
