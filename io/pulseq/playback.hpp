#pragma once

#include <bitset>
#include <span>

#include "io/pulseq/sequence.hpp"

namespace mrirecon::pulseq {

struct Labels {
  std::array<std::int32_t, label_names.size()> values{};

  std::int32_t& operator[](Label label) { return values[static_cast<std::size_t>(label)]; }
  std::int32_t operator[](Label label) const { return values[static_cast<std::size_t>(label)]; }
};

struct Excitation {
  /// The time of its centre, in seconds from the start of the sequence.
  double time;
  std::int32_t block;
  /// The selecting gradient there.
  Vector gradient;
  /// The time since the last pulse for this slice that is declared an inversion, or 0.
  double inversion_time;
  /// Frequency over gradient, along each axis that it or one of its refocusing pulses selects.
  Vector offset_m;
};

/// One ADC event as it is played, with the state of the magnetisation. The state is traced back to the start of the
/// block as if no pulse lay between.
struct Window {
  std::int32_t block;
  std::int32_t rotation;
  /// Its place in the list, or `no_event` before the first.
  std::int32_t excitation;
  std::int32_t refocusings;
  /// The number of its first sample among all, and the time of its block.
  Index first_sample;
  double time;
  /// In 1/m. An excitation zeroes it, and a refocusing negates it.
  Vector k;
  /// The time for which off-resonance has acted, which the pulses change likewise.
  double dephasing_time;
  /// What the pulses' phases have left on the magnetisation.
  double phase;
  Labels labels;
};

/// A sequence played from start to end, one or more times.
struct Playback {
  Playback(Sequence played, Index passes);

  [[nodiscard]] const Adc& adc_of(const Window& window) const {
    return sequence.adcs[sequence.blocks[window.block].adc];
  }
  [[nodiscard]] bool uses(Label label) const { return used_labels[static_cast<std::size_t>(label)]; }

  /// Fills `k` with the places of a window's samples from `first` on, in 1/m.
  void trace(const Window& window, Index first, std::span<Vector> k) const;

  [[nodiscard]] const Pulse& pulse_of(const Excitation& excitation) const {
    return sequence.pulses[sequence.blocks[excitation.block].pulse];
  }

  /// Whether the pulse excites several slices at once.
  [[nodiscard]] bool is_multiband(const Excitation& excitation) const;

  Sequence sequence;
  std::vector<Window> windows;
  std::vector<Excitation> excitations;
  double duration = 0;
  /// Those that are other than 0 in some window.
  std::bitset<label_names.size()> used_labels;
  bool has_soft_delays = false;
};

}  // namespace mrirecon::pulseq
