#pragma once

#include "primitives/core/cache.hpp"
#include "recon/assembly/slice_phases.hpp"
#include "recon/base/curves.hpp"
#include "recon/calibration/coil_maps.hpp"
#include "recon/operators/coils.hpp"
#include "recon/operators/field_model.hpp"

namespace mrirecon {

/// What a pipeline wants to know of a slice before it makes images.
struct CalibrationNeeds {
  bool coil_maps = false;
  /// Nothing stands for two if the object folds over, and else one.
  std::optional<Index> map_sets = 1;
  /// Cuts a block from the ACS for the pipeline's own use.
  std::optional<Volumes> (*block_of)(const Frame& acs) = nullptr;
  /// Whether a field needs the terms of its normal operator.
  bool normal_operator = false;
  /// Whether simultaneous slices may be displaced by a fraction of a voxel, so that they can be unfolded directly.
  bool unfolds_slices = false;
  /// Where the contrasts are pooled: orthogonal curves over them, in whose span the signal lies.
  Curves basis = {};
};

/// What is known of a slice. It is computed once, and serves all the batches that its plan covers.
struct Calibration {
  CoilMaps maps;
  /// Null without a field map.
  std::shared_ptr<FieldModel> field;
  /// The anatomical prior on the solved grid. It is empty in an outline.
  std::optional<std::vector<float>> anatomy;
  /// What `CalibrationNeeds::block_of` gave.
  std::optional<Volumes> block;

  /// For simultaneous slices: what is known of each alone, and how they add up. The maps above are
  /// then those of all, as if the slices lay along z, and the field is that of the first.
  std::vector<std::shared_ptr<const Calibration>> slices;

  SlicePhases phases;
  /// With opposite blips, `phases` are those of the shots that ascend, and these of the others.
  std::optional<SlicePhases> descending_phases;

  /// What has whitened the channels, if anything has.
  std::optional<ChannelMixer> whitening;
  /// Null unless the maps, and the frames that come with them, hold only this process's channels.
  ChannelShare* share = nullptr;

  [[nodiscard]] const SlicePhases& phases_of(const Sampling& lines) const {
    return lines.descends && descending_phases ? *descending_phases : phases;
  }

  [[nodiscard]] const Calibration& of_slice(Index slice) const { return slices.empty() ? *this : *slices[slice]; }

  /// What the pipeline derives from the calibration, and reuses for as long as that lasts.
  mutable Cache cache;
};

/// The operator of a slice's coil maps.
inline LinearOperator coils(Device& device, const Frame& frame, const CoilMaps& maps) {
  return coils(device, frame.sampling->shape, maps.sensitivities.data(), frame.channels, maps.sets);
}

}  // namespace mrirecon
