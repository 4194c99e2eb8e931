#pragma once

#include <functional>
#include <memory>

#include "recon/base/curves.hpp"
#include "recon/base/journal.hpp"
#include "recon/base/volume.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/source.hpp"

namespace mrirecon {

struct PlacedVolume {
  Geometry geometry;
  std::vector<float> values;
};

/// The volumes that some slices or slabs form.
inline std::vector<PlacedVolume> stack_slices(std::span<const Geometry> places,
                                              std::span<const std::vector<float>> slices) {
  std::vector<PlacedVolume> volumes;
  for (const Stack& stack : split_into_stacks(places)) {
    std::vector<float>& values = volumes.emplace_back(PlacedVolume{stack.geometry, {}}).values;
    for (const Index slice : stack.slices) values.insert(values.end(), slices[slice].begin(), slices[slice].end());
  }
  return volumes;
}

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
  PlacedImage field_map = {};
  /// Those that the map's own source states. The options override them.
  FieldUnits field_units = FieldUnits::automatic;
  std::shared_ptr<const Curves> basis = {};
  std::shared_ptr<const Schedule> schedule = {};
  std::shared_ptr<const Dictionary> dictionary = {};
  /// With maps that this program wrote: one volume like them, from 0 in tissue to 1 where there is none.
  const Volumes* coil_background = nullptr;
};

}  // namespace mrirecon
