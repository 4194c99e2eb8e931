#pragma once

#include <functional>

#include "recon/journal.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/source.hpp"
#include "recon/volume.hpp"

namespace mrirecon {

struct PlacedVolume {
  Geometry geometry;
  std::vector<float> values;
};

/// A real image somewhere in the patient, which gives its values at the voxels of any grid. It must cover the middle
/// `core` voxels, and is continued past its border.
using PlacedImage = std::function<std::vector<float>(const Geometry& grid, const Shape& core, Journal&)>;

/// What the user gives beside the scan. Each may be null.
struct SideInputs {
  /// For every slice, on the output's matrix or the solved one.
  const Volumes* coil_maps = nullptr;
  PlacedImage anatomy = {};
  /// A noise scan, which takes the place of the scan's own.
  ScanSource* noise = nullptr;
  /// In the units that the options name.
  PlacedImage field_map = {};
};

}  // namespace mrirecon
