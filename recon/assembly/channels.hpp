#pragma once

#include <optional>

#include "recon/assembly/batch.hpp"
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

  /// The mixer that does to conjugate samples what this does to the samples.
  [[nodiscard]] ChannelMixer conjugate() const;
  /// The mixer that undoes this one, which must keep all channels.
  [[nodiscard]] ChannelMixer inverse() const;
};

/// How many virtual coils are kept.
struct Compression {
  /// At most.
  Index channels;
  /// Whether fewer are kept where the rest hold next to no signal.
  bool is_automatic = false;

  /// Fewer channels than this are cheap, and leave an unfolding little to spare.
  static constexpr Index fewest_automatic = 8;

  [[nodiscard]] bool may_apply(Index stored) const {
    return channels < stored || (is_automatic && stored > fewest_automatic);
  }
};

/// The mixer that whitens a frame's channels and takes their principal components, or nothing if all are to be kept.
/// The frame is as it was gathered, and `conjugates` says that the mixer is for its conjugate. `whitening` may be null.
std::optional<ChannelMixer> principal_channels(const Frame& frame, bool conjugates, const ChannelMixer* whitening,
                                               const Compression& compression, Journal& journal);

/// The power of each sample, summed over the channels.
std::vector<float> power_over_channels(const Frame& frame);

/// The noise variance of a sample, without a noise scan: the power in the weakest combinations of channels at the edge
/// of k-space. With few channels that still holds signal, and the quiet parts of the projections there lower it.
double estimate_noise_variance(const Frame& frame);

/// The noise variance of a sample of one of a batch's frames or shots: measured, or without a noise scan estimated.
double noise_variance_of(const Batch& batch, const Frame& frame);

}  // namespace mrirecon
