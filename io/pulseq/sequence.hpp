#pragma once

#include <array>
#include <complex>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "recon/scan/geometry.hpp"

/// A Pulseq sequence of format 1.2 to 1.5, with what differs between those settled. Times are in seconds from the start
/// of a block, gradients in Hz/m, and phases in radians.
namespace mrirecon::pulseq {

/// A piecewise linear curve, and the area under it from its first corner to each.
struct Waveform {
  std::vector<double> times;
  std::vector<double> values;
  std::vector<double> areas;
};

/// It runs straight from `first` to the corners, which many gradients share at amplitudes of their own, and on to
/// `last`.
struct Gradient {
  double amplitude = 0;
  double first = 0;
  double last = 0;
  double delay = 0;
  double duration = 0;
  std::shared_ptr<const Waveform> corners;

  /// `corner` is a hint, which makes a run of rising times quick. It starts at 0.
  [[nodiscard]] double area_until(double time, std::size_t& corner) const;
  [[nodiscard]] double area_until(double time) const;
  [[nodiscard]] double value_at(double time) const;
};

enum class PulseUse { excitation, refocusing, inversion, other };

/// An RF pulse at an amplitude of 1.
struct PulseShape {
  std::vector<double> times;
  std::vector<std::complex<double>> values;
  double duration = 0;
  /// The middle of the peak, and the phase there.
  double centre = 0;
  double phase = 0;
  /// The size of its integral.
  double area = 0;
  /// Its peak over that, which is about the width of its spectrum.
  double bandwidth_hz = 0;
};

struct Pulse {
  PulseUse use;
  double delay;
  double centre;
  double frequency_hz;
  /// At its centre.
  double phase;
  double flip_degrees;
  std::shared_ptr<const PulseShape> shape;
};

struct Adc {
  Index samples;
  double dwell;
  double delay;
  double frequency_hz;
  double phase;
  /// A further phase for each sample, or null.
  std::shared_ptr<const std::vector<double>> modulation;

  [[nodiscard]] double time_of(double sample) const { return delay + (sample + 0.5) * dwell; }
};

/// The labels that matter to a reconstruction, in the order of `label_names`.
enum class Label {
  line,
  partition,
  slice,
  echo,
  phase,
  repetition,
  set,
  average,
  segment,
  noise,
  navigator,
  reference,
  image,
  multiband
};
inline constexpr std::array<std::string_view, 14> label_names{"LIN", "PAR", "SLC",   "ECO", "PHS", "REP", "SET",
                                                              "AVG", "SEG", "NOISE", "NAV", "REF", "IMA", "SMS"};

/// Events are given by their place in the sequence's lists.
inline constexpr std::int32_t no_event = -1;

/// A link of the chain that a block may have.
struct Extension {
  enum Kind { other, sets_label, increments_label, rotates, soft_delay } kind = other;
  Label label = {};
  /// The label's value, or the rotation's place in its list.
  std::int32_t value = 0;
  std::int32_t next = no_event;
};

struct Block {
  double duration;
  std::int32_t pulse;
  Triple<std::int32_t> gradients;
  std::int32_t adc;
  std::int32_t extension;
};

struct Sequence {
  /// Such as 1.4.1.
  Triple<int> version{};
  std::string name;
  /// Zeros if it is not defined.
  Vector fov_m{};
  double slice_thickness_m = 0;
  std::vector<Block> blocks;
  std::vector<Gradient> gradients;
  std::vector<Pulse> pulses;
  std::vector<Adc> adcs;
  std::vector<Extension> extensions;
  /// Each by its columns.
  std::vector<Triple<Vector>> rotations;
  /// Those of all its ADC events.
  Index samples = 0;
};

Sequence parse_sequence(std::string_view text);

}  // namespace mrirecon::pulseq
