#pragma once

#include "io/pulseq/sampling.hpp"

namespace mrirecon::pulseq {

/// A stretch of samples with the flags and counters that MRD gives a readout.
struct Readout : Stretch {
  std::uint64_t flags = 0;
  Counters counters = {};

  [[nodiscard]] bool has(Flag flag) const { return (flags & bit(flag)) != 0; }
  /// Reference lines count too.
  [[nodiscard]] bool is_in_image() const {
    return !has(Flag::noise) && !has(Flag::navigator) && !has(Flag::phase_correction);
  }
};

/// Throws past the range of a counter.
std::uint16_t as_counter(Index value);

/// Cuts the sequence into readouts, in the order played, and numbers them by its labels. Where it has none, another
/// position of the excitation is another slice, a line that returns within one excitation is the next echo, and one
/// that returns after a later excitation is the next repetition.
std::vector<Readout> sort_readouts(const Playback& playback, std::span<const Path> paths, const Sampling& sampling,
                                   Warnings& warnings);

/// Gives each navigator the counters of the image that it was played with.
void number_navigators(const Playback& playback, std::vector<Readout>& readouts);

}  // namespace mrirecon::pulseq
