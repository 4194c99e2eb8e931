#pragma once

#include "recon/assembly/frame.hpp"
#include "recon/assembly/frame_reader.hpp"
#include "recon/assembly/line_phase.hpp"

namespace mrirecon {

/// Places Cartesian readouts on the grid, averages those that coincide, and removes readout oversampling. `timed` asks
/// for the samples' times.
Frame gather_lines(Device& host, FrameReader& reader, bool timed);

/// Strings non-Cartesian readouts together, leaving out samples beyond the resolution of the output. `phases` has
/// one for each line of an echo train, or none.
Frame gather_trajectory(Device& host, FrameReader& reader, bool timed, Journal& journal,
                        std::span<const LinePhase> phases = {});

/// Those of some Cartesian readouts that lie on the solved grid, and the lines that they fill.
class PlacedLines {
 public:
  PlacedLines(const ScanSource& source, const ScanLayout& layout, const Readouts& all);

  /// Which of `lines` a readout belongs to.
  [[nodiscard]] Index slot_of(const Counters& counters) const;

  /// As Frame::line_noise.
  [[nodiscard]] std::vector<float> line_noise(const ScanSource& source) const;

  /// As Sampling::contrasts.
  [[nodiscard]] std::vector<std::uint16_t> contrasts() const;

  const LinePlacement& placement;
  Readouts readouts;
  /// Sorted, and numbered as in CartesianSampling.
  std::vector<std::int32_t> lines;

 private:
  using Slot = std::pair<std::int32_t, std::uint16_t>;

  [[nodiscard]] Slot key_of(const Counters& counters) const;

  Shape shape_;
  bool is_pooled_;
  /// The line and the contrast of each of `lines`.
  std::vector<Slot> slots_;
};

/// Its counters in words, for messages.
std::string name_of_image(const Counters& counters);

/// Whether no kept sample is NaN or infinite.
bool has_finite_samples(const Acquisition& acquisition);
/// Throws otherwise, and names the readout.
void check_finite(const Acquisition& acquisition);

}  // namespace mrirecon
