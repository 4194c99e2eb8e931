#pragma once

#include "io/pulseq/sorting.hpp"

namespace mrirecon::pulseq {

/// The scanner has demodulated the samples by the ADC's phase, so they carry that of the pulses less that of the ADC.
/// What of this runs straight across k-space is a shift of the field of view, and the rest must be removed.
class SamplePhases {
 public:
  SamplePhases() = default;
  SamplePhases(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts,
               Warnings& warnings);

  /// What a sample carries, in radians.
  [[nodiscard]] double at(const Playback& playback, const Window& window, Index sample) const;
  /// Whether that is the same throughout a window.
  [[nodiscard]] bool is_constant(const Adc& adc) const {
    return !follows_adc_ || (adc.frequency_hz == 0 && !adc.modulation);
  }

  /// Where the sequence has put the centre of the image, along its own axes.
  Vector shift_m{};

 private:
  void fit_along_readouts(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts,
                          Warnings& warnings);
  void fit_across_lines(const Playback& playback, const Sampling& sampling, std::span<const Readout> readouts,
                        int axis);

  /// It is false where the ADC's frequency is no shift, and so must be that of the spins.
  bool follows_adc_ = true;
};

}  // namespace mrirecon::pulseq
