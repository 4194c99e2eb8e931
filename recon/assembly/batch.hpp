#pragma once

#include <optional>

#include "recon/assembly/frame.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {

/// Which image of the scan a frame is.
struct FrameLabel {
  FrameKey key;
  /// Its place among the layout's frames.
  Index number;
  AcquisitionHeader first_readout;
};

/// The data of some images of one slice, or of the slices that are excited together. They are whitened, compressed, and
/// scaled to about 1 so that their squares fit single precision whatever the scanner's units.
struct Batch {
  Shape shape{};
  Index channels = 0;
  /// The place in the layout of the slice, or of the first.
  Index slice = 0;
  std::vector<Frame> frames;
  std::vector<FrameLabel> labels;
  /// The variance of a stored sample, as scaled, if there was a noise scan.
  std::optional<double> noise_variance;
  /// Multiplies an image back into the scan's units.
  float image_scale = 1;
  /// The slices that each frame holds. Images are [frame][slice][voxel].
  Index slices = 1;

  [[nodiscard]] Index frame_voxels() const { return slices * voxels(shape); }
  [[nodiscard]] Index elements() const { return std::ssize(frames) * frame_voxels(); }

  /// Moves some of the frames into a batch of their own.
  Batch take(Index first, Index count) {
    const auto from = std::make_move_iterator(frames.begin() + first);
    return {shape,
            channels,
            slice,
            {from, from + count},
            {labels.begin() + first, labels.begin() + first + count},
            noise_variance,
            image_scale,
            slices};
  }

  /// Each frame's entry of a list by contrast.
  [[nodiscard]] std::vector<double> by_frame(std::span<const double> by_contrast) const {
    std::vector<double> values(labels.size());
    for (std::size_t f = 0; f < labels.size(); ++f) values[f] = by_contrast[labels[f].key.contrast];
    return values;
  }
};

}  // namespace mrirecon
