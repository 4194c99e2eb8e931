#pragma once

#include "recon/scan/layout.hpp"

/// What a scan tells of its timing, for the labels of its images. What it does not tell is left empty.
namespace mrirecon {

struct Timeline {
  /// The length of a tick of the readouts' time stamps.
  std::optional<double> tick_ms;
  /// The time from one repetition to the next.
  std::optional<double> repetition_ms;
  /// The time from one cardiac phase to the next.
  std::optional<double> phase_ms;
  /// When each slice of the first repetition began, after the earliest.
  std::vector<double> slice_ms;

  /// The time between these frames, if they are evenly spaced in repetition or in phase and differ in nothing else.
  [[nodiscard]] std::optional<double> frame_step_ms(std::span<const FrameKey> frames) const;
};

Timeline read_timeline(const ScanSource& source, const ScanLayout& layout);

/// The ticks from one time stamp to another. Those of Siemens start again at midnight.
Index ticks_between(const ScanHeader& header, std::uint32_t from, std::uint32_t to);

/// How off-resonance displaces an EPI image along its second axis.
struct EchoTrain {
  /// Whether a positive field moves signal to higher indices.
  bool ascending;
  /// The echo spacing that an unaccelerated train over the output's matrix would need to be displaced as much.
  std::optional<double> effective_spacing_ms;
};

/// Nothing unless the scan is EPI, and all its images are traversed alike.
std::optional<EchoTrain> read_echo_train(const ScanSource& source, const ScanLayout& layout);

/// One over the duration of a whole Cartesian readout.
std::optional<double> pixel_bandwidth_hz(const ScanSource& source, const ScanLayout& layout);

/// Settles which images the header's echo and inversion times belong to.
void assign_contrast_times(ScanHeader& header, const ScanLayout& layout, bool inversions_are_given);

}  // namespace mrirecon
