#pragma once

#include "recon/assembly/channels.hpp"
#include "recon/scan/layout.hpp"
#include "recon/scan/side_inputs.hpp"

namespace mrirecon {

/// The user's coil maps for one slice, on the solved grid and in the channels of the data.
struct SliceMaps {
  /// [channel][voxel]. Times `gain` they have a root sum of squares of about 1, as estimated maps do.
  std::span<const Complex> values;
  float gain = 1;
  /// Holds them, unless the user's array serves as it is.
  HostArray<Complex> storage = {};
  /// [voxel], if it came with the maps.
  std::vector<float> background = {};
};

/// Throws unless the maps fit the scan.
void check_coil_maps(const Volumes& maps, const ScanLayout& layout, Journal& journal);

/// `mixers` are those that the data go through. The maps must outlive the result.
SliceMaps maps_for_slice(const Volumes& maps, const ScanLayout& layout, Index slice, const ChannelMixer* mixer);

/// An image's values on the solved grid of a slice.
std::vector<float> place_on_slice(const PlacedImage& image, const ScanLayout& layout, Index slice, Journal& journal);

/// The same for a field map, in Hz and with the sign of the model that the samples obey.
std::vector<float> field_for_slice(const PlacedImage& map, FieldUnits units, const ScanLayout& layout, Index slice,
                                   Journal& journal);

/// Throws if a map that is only assumed to be in Hz reaches too far for that, or not far enough.
void check_field_range(double largest_hz);

}  // namespace mrirecon
