#pragma once

#include <functional>

#include "primitives/core/footprint.hpp"
#include "recon/assembly/channel_share.hpp"
#include "recon/assembly/slice_inputs.hpp"
#include "recon/calibration/subspace.hpp"

namespace mrirecon {

/// The coils' sensitivities, on the device. For a footprint, only the origin and the number of sets are filled in.
struct CoilMaps {
  enum class Origin { none, supplied, single_channel, estimated };

  Origin origin = Origin::none;
  /// Where an object folds over, a voxel holds tissue from two places, each with its own sensitivities.
  Index sets = 1;
  /// [set][channel][voxel]
  Buffer<Complex> sensitivities = {};
  /// For estimated maps, and supplied ones that come with it. [set][voxel]: from 0 where the calibration saw signal to
  /// 1 where it saw none.
  Buffer<float> background = {};
  /// With two sets: the combination of channels that images take their phase from.
  Buffer<Complex> principal = {};

  [[nodiscard]] bool has_background() const { return origin == Origin::estimated || background.size() > 0; }
};

/// The user's maps, brought to a root sum of squares of about 1. `share` may be null.
CoilMaps supplied_maps(Device& device, const SliceMaps& maps, Index size, const ChannelShare* share);

/// The map of a scan with one channel.
CoilMaps unit_map(Device& device, const Shape& shape);

struct EspiritSettings {
  /// By default there are two if the object folds over.
  std::optional<Index> sets;
  /// Whether to search the calibration for tissue that folds over. With one set that gives a warning.
  bool may_fold;
  /// Is called before a second set is allocated. It may throw.
  std::function<void()> before_second_set = {};
  /// If it is not empty, the maps get a smooth phase that refers to this combination of channels.
  std::span<const Complex> phase_reference = {};
  /// If it is not null, only this process's maps are made. That needs one set.
  const ChannelShare* share = nullptr;
};

/// ESPIRiT (Uecker et al., Magn. Reson. Med. 71:990, 2014), with a root sum of squares of 1 in every voxel. A second
/// set fades to 0 where it is not needed. `block` is the first of those that the subspace was found from.
CoilMaps espirit_maps(Device& device, const SignalSubspace& subspace, const Volumes& block, const Shape& shape,
                      const EspiritSettings& settings, Journal& journal);
Footprint espirit_footprint(Device& device, const Shape& shape, Index channels, Index own_channels, Index sets,
                            bool may_fold);

/// One image for each frame from those of its sets, [frame][set][voxel]: their root sum of squares, with the phase that
/// one set would give.
Buffer<Complex> join_sets(Device& device, const CoilMaps& maps, Index size, Buffer<Complex> images);

}  // namespace mrirecon
