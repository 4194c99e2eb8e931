#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/base/journal.hpp"

namespace mrirecon {

/// A linear map from channels to channels, applied alike to samples and to coil maps.
struct ChannelMixer {
  Index inputs = 0;
  Index outputs = 0;
  /// [output][input]
  std::vector<Complex> weights;

  /// From [input][element] to [output][element], which may be the same array.
  void apply(const Complex* in, Complex* out, Index size) const;
};

/// The principal components of a frame's channels.
ChannelMixer principal_channels(const Frame& frame, Index count, Journal& journal);

/// The noise variance of a sample, without a noise scan: the power in the weakest combinations of channels at the edge
/// of k-space. With few channels that still holds signal, so it errs high.
double estimate_noise_variance(const Frame& frame);

}  // namespace mrirecon
