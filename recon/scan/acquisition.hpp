#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

namespace mrirecon {

/// Numbered as in ISMRMRD, where flag n is bit n - 1.
enum class Flag {
  last_in_slice = 8,
  last_in_repetition = 14,
  noise = 19,
  calibration_only = 20,
  calibration_and_imaging = 21,
  reversed = 22,
  navigator = 23,
  phase_correction = 24,
  last_in_measurement = 25,
  high_priority_feedback = 26,
  dummy = 27,
  real_time_feedback = 28,
  surface_coil_correction = 29,
  phase_stabilisation_reference = 30,
  phase_stabilisation = 31,
  compression_1 = 53,
  compression_2 = 54,
  compression_3 = 55,
  compression_4 = 56
};

constexpr std::uint64_t bit(Flag flag) { return std::uint64_t{1} << (static_cast<int>(flag) - 1); }

struct Counters {
  std::uint16_t line;
  std::uint16_t partition;
  std::uint16_t average;
  std::uint16_t slice;
  std::uint16_t contrast;
  std::uint16_t phase;
  std::uint16_t repetition;
  std::uint16_t set;
  std::uint16_t segment;
  /// Siemens keeps the scanner's centre line and partition in numbers 5 and 6.
  std::array<std::uint16_t, 8> user;
};

struct AcquisitionHeader {
  std::uint64_t flags;
  std::uint16_t samples;
  std::uint16_t channels;
  std::uint16_t discard_pre;
  std::uint16_t discard_post;
  std::uint16_t centre_sample;
  std::uint16_t encoding_space;
  std::uint16_t trajectory_columns;
  float dwell_us;
  /// In the patient's LPS coordinates: the centre of the slice or slab, and the read, phase and slice directions.
  Triple<float> position_mm;
  Triple<Triple<float>> directions;
  Counters counters;
  /// These only label the images.
  std::uint32_t measurement;
  std::uint32_t time_stamp;
  std::array<std::uint32_t, 3> physiology_stamps;
  Triple<float> table_position;
  /// MRD's user floats. Only a scan that was placed by its sequence gives them a meaning.
  std::array<float, 8> user_floats;

  /// For such a scan: the time of sample 0, from the moment that its image passes the centre of k-space.
  [[nodiscard]] float start_us() const { return user_floats[0]; }

  template <class... Flags>
  [[nodiscard]] bool has_any(Flags... any) const {
    return (flags & (bit(any) | ...)) != 0;
  }
  [[nodiscard]] bool is_compressed() const {
    return has_any(Flag::compression_1, Flag::compression_2, Flag::compression_3, Flag::compression_4);
  }
  /// Converters that do not know the echo's place write 0, and mean the middle.
  [[nodiscard]] Index echo_sample() const { return centre_sample > 0 ? centre_sample : samples / 2; }
  [[nodiscard]] std::size_t trajectory_floats() const { return std::size_t{samples} * trajectory_columns; }
  [[nodiscard]] std::size_t values() const { return std::size_t{samples} * channels; }
  [[nodiscard]] std::size_t payload_bytes() const {
    return sizeof(float) * trajectory_floats() + sizeof(Complex) * values();
  }
  [[nodiscard]] Index kept_samples() const { return Index{samples} - discard_pre - discard_post; }
};

/// One readout. The arrays belong to its source.
struct Acquisition {
  const AcquisitionHeader& header;
  /// [sample][column]
  std::span<const float> trajectory;
  /// [channel][sample]
  std::span<const Complex> samples;
};

}  // namespace mrirecon
