#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/scan/delays.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/grid.hpp"
#include "recon/scan/habits.hpp"
#include "recon/scan/lines.hpp"
#include "recon/scan/placement.hpp"
#include "recon/scan/reading_options.hpp"
#include "recon/scan/roles.hpp"

namespace mrirecon {

/// The counters that tell apart images of one slice, in the order of the output: contrast runs fastest.
struct FrameKey {
  std::uint16_t set;
  std::uint16_t repetition;
  std::uint16_t phase;
  std::uint16_t contrast;

  static FrameKey of(const Counters& c) { return {c.set, c.repetition, c.phase, c.contrast}; }
  [[nodiscard]] FrameKey but_contrast() const { return {set, repetition, phase, 0}; }
  auto operator<=>(const FrameKey&) const = default;
};

struct Slice {
  std::uint16_t counter = 0;
  Geometry geometry;
  /// The readouts of each image, embedded calibration included.
  std::map<FrameKey, Readouts> images;
  /// Those flagged as calibration.
  std::map<FrameKey, Readouts> calibration;
  /// Whether later readouts lie elsewhere than `geometry`, which is that of the first.
  bool moves = false;
  /// For an image that is interpolated in time: the weight of each of its readouts.
  std::map<FrameKey, std::vector<float>> shares = {};
  /// The ticks from one retrospectively gated phase to the next, or 0.
  double phase_ticks = 0;
  /// The images that have interleaved shots, each with a phase of its own.
  std::set<FrameKey> with_shot_phases = {};

  /// What a slice that is excited together with others has to know. They all have the same `images`, and each has its
  /// single-band reference as its `calibration` and that one's `counter`.
  struct Group {
    /// Their places in the layout, this one's among them.
    std::vector<Index> slices;
    /// The slice counter of their imaging readouts.
    std::uint16_t counter;
    /// From the position of those to this slice, along the slice direction.
    double offset_mm;
  };
  std::optional<Group> group = {};

  [[nodiscard]] std::uint16_t imaging_counter() const { return group ? group->counter : counter; }

  /// Empty for an image whose readouts count alike.
  [[nodiscard]] std::span<const float> shares_of(const FrameKey& image) const {
    return shares.contains(image) ? std::span(shares.at(image)) : std::span<const float>();
  }
};

/// Where the breathing was at one spoke, or at one angle of a stack.
struct Breath {
  std::uint16_t slice;
  /// From the slice's first readout.
  double time_s;
  /// It rises from end-expiration, and has a mean of 0 and a deviation of 1.
  double signal;
  std::uint16_t state;
};

/// Everything about how a scan will be read, found from its headers and a few of its trajectories.
struct ScanLayout {
  Roles roles;
  Habits habits;
  Corrections corrections;
  Grid grid;
  bool cartesian = true;
  /// What is solved for: `grid.transform`, less the oversampling of Cartesian readouts, or widened for an object that
  /// overhangs it.
  Shape solved{};
  /// Whether the conjugate of the stored samples obeys the signal model.
  bool conjugate = false;
  /// -1 where the field term has the other sign than k has, and else 1.
  float field_factor = 1;
  /// Of the image data, and of a separate calibration scan.
  LinePlacement placement;
  std::optional<LinePlacement> reference_placement;
  /// Whether the readouts are those of an echo-planar train.
  bool epi = false;
  /// Whether they are such a train's lines, but placed by their stored trajectory.
  bool is_stored_echo_train = false;
  /// Whether they are Cartesian lines whose stored trajectory gives kx alone.
  bool has_stored_kx = false;
  /// Whether each readout states its own time.
  bool has_stated_times = false;
  /// Where the centre of the Cartesian grid lies in k-space, in cycles per voxel. Images are solved as if at 0.
  Vector k_offset{};
  /// From stored coordinates to cycles per voxel. Where z is 0, the partition counter gives kz, and where x is, the
  /// sample's number gives kx.
  Triple<double> trajectory_scale{};
  /// By slice counter, for spokes that need the correction. Calibration fills these in after the survey.
  std::map<std::uint16_t, GradientDelays> delays;
  /// For simultaneous slices: the blips after which their phases repeat, or 0 if that is not stated.
  Index caipi_shift = 0;
  /// Along the slice direction.
  std::vector<Slice> slices;
  std::vector<FrameKey> frames;
  /// Whether the slices' directions are known to be those in the patient.
  bool is_oriented = false;
  /// Whether an image holds the readouts of all contrasts, under the key of the first.
  bool pools_contrasts = false;
  /// The motion states that are counted as phases, or 0, and what they were sorted by.
  Index motion_states = 0;
  std::vector<Breath> breathing;

  [[nodiscard]] const LinePlacement& placement_of(const AcquisitionHeader& readout) const {
    return is_reference(readout) && reference_placement ? *reference_placement : placement;
  }
  /// -1 for a Cartesian line that is stored negated, and else 1.
  [[nodiscard]] float sign_of(const AcquisitionHeader& readout) const;
  /// Where a stored trajectory puts a sample, in cycles per voxel.
  [[nodiscard]] Vector position(const Acquisition& readout, Index sample) const {
    const AcquisitionHeader& header = readout.header;
    const Triple<double>& scale = trajectory_scale;
    if (header.trajectory_columns < (scale.z != 0 ? 3 : 2)) throw Error("a readout of the scan lacks its trajectory");
    const float* k = readout.trajectory.data() + sample * header.trajectory_columns;
    const auto cells = [](Index count, Index extent) {
      return static_cast<double>(count) / static_cast<double>(extent);
    };
    return {scale.x != 0 ? k[0] * scale.x : cells(sample - header.echo_sample(), grid.transform.x), k[1] * scale.y,
            scale.z != 0 ? k[2] * scale.z : cells(placement.kz(header.counters), solved.z)};
  }
  /// How many lines and partitions a readout's counters lie from the centre of k-space.
  [[nodiscard]] Index lines_from_centre(const AcquisitionHeader& readout) const;
  [[nodiscard]] LineSet lines_of(const ScanSource& source, const Readouts& readouts) const;
  /// The places of the slices that are reconstructed together with one, itself included.
  [[nodiscard]] std::vector<Index> group_of(Index slice) const {
    const std::optional<Slice::Group>& group = slices[slice].group;
    return group ? group->slices : std::vector{slice};
  }
  [[nodiscard]] bool has_shot_phases() const {
    return std::ranges::any_of(slices, [](const Slice& slice) { return !slice.with_shot_phases.empty(); });
  }
  /// The one volume that the slices form, if they do.
  [[nodiscard]] std::optional<Geometry> volume() const;
  [[nodiscard]] std::vector<Stack> stacks() const;
};

/// Writes into the source what the options override of its timing.
void override_timing(ScanSource& source, const ReadingOptions& options);

/// Joins the contrasts of each image.
void pool_contrasts(ScanLayout& layout);

/// Also writes into the source what the options override of its timing, what its converter got wrong, and
/// the counters as they are meant.
ScanLayout survey_scan(ScanSource& source, const ReadingOptions& options, Journal& journal);

}  // namespace mrirecon
