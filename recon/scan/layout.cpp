#include "recon/scan/layout.hpp"

#include <algorithm>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/scan/cine.hpp"
#include "recon/scan/counter_axes.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/motion_states.hpp"
#include "recon/scan/multiband.hpp"
#include "recon/scan/oversampling.hpp"
#include "recon/scan/regroup.hpp"
#include "recon/scan/shots.hpp"
#include "recon/scan/slices.hpp"
#include "recon/scan/timeline.hpp"
#include "recon/scan/trajectory.hpp"

namespace mrirecon {
namespace {

bool partitions_vary(const ScanSource& source, const Readouts& imaging) {
  const auto first = source.index[imaging.front()].counters.partition;
  return std::ranges::any_of(imaging, [&](Index i) { return source.index[i].counters.partition != first; });
}

/// Converters often call EPI Cartesian, and attach its description to scans that are not EPI. Lines of one image that
/// run both ways settle it.
bool is_epi(const ScanSource& source, const Roles& roles) {
  const EncodingSpace& space = source.header.encodings[roles.encoding_space];
  const AcquisitionHeader& first = source.index[roles.imaging.front()];
  const bool alternates = std::ranges::any_of(roles.imaging, [&](Index i) {
    const AcquisitionHeader& other = source.index[i];
    return FrameKey::of(other.counters) == FrameKey::of(first.counters) &&
           other.has_any(Flag::reversed) != first.has_any(Flag::reversed);
  });
  return space.trajectory == "epi" ||
         (alternates && (space.trajectory_description == "conventionalepi" || !roles.phase_correction.empty() ||
                         source.header.echo_spacing_ms > 0));
}

void list_frames(ScanLayout& layout, Journal& journal) {
  std::set<FrameKey> keys;
  Index images = 0;
  for (const Slice& slice : layout.slices) {
    for (const auto& image : slice.images) keys.insert(image.first);
    images += std::ssize(slice.images);
  }
  layout.frames.assign(keys.begin(), keys.end());
  const Index slots = std::ssize(layout.frames) * std::ssize(layout.slices);
  if (slots > limits::images) throw Error("the counters ask for {} images, and the limit is {}", slots, limits::images);
  if (images < slots) {
    journal.warn("missing images", fmt::format("{} of the {} images have no data, and are left blank, or out of a fit",
                                               slots - images, slots));
  }
}

/// A header can claim any matrix, and counters any number of images. What the data could never fill is refused here,
/// before anything of that size is allocated or written.
void check_claims(const ScanSource& source, const ScanLayout& layout, bool frames_are_the_files) {
  double samples = 0;
  for (const Index i : layout.roles.imaging) samples += static_cast<double>(source.index[i].kept_samples());
  const auto slices = static_cast<double>(layout.slices.size());
  const Shape& matrix =
      voxels(layout.grid.transform) > voxels(layout.grid.image) ? layout.grid.transform : layout.grid.image;
  const auto size = static_cast<double>(voxels(matrix));
  if (size * static_cast<double>(layout.roles.channels) > limits::unquestioned_voxels &&
      size > limits::voxels_per_sample * samples / slices) {
    throw Error(
        "the header's matrix of {} x {} x {} is too large for the {:.0f} samples that a slice has: the limit is {} "
        "voxels "
        "for each; correct the header",
        matrix.x, matrix.y, matrix.z, samples / slices, limits::voxels_per_sample);
  }
  const double images = slices * static_cast<double>(layout.frames.size());
  if (frames_are_the_files &&
      images * size > 16 * std::max<double>(limits::unquestioned_voxels, limits::voxels_per_sample * samples)) {
    throw Error(
        "the counters ask for {:.0f} images of {} x {} x {}, too many for the scan's {:.0f} samples; correct them",
        images, matrix.x, matrix.y, matrix.z, samples);
  }
}

/// The options that override what the survey of another kind of scan would infer.
void warn_of_idle_overrides(const ScanLayout& layout, const ReadingOptions& options, Journal& journal) {
  const auto warn_if = [&](bool idle, const char* option, const char* when) {
    if (idle) journal.warn(option, fmt::format("--{} has no effect {}", option, when));
  };
  warn_if(options.centre_line && !layout.cartesian, "centre-line", "on a scan that its trajectory places");
  warn_if(options.centre_partition && !layout.placement.centre_partition, "centre-partition", "without partitions");
  warn_if(options.trajectory_units != TrajectoryUnits::automatic && layout.cartesian, "trajectory-units",
          "on a scan that its counters place");
  warn_if(options.breathing != BreathingSource::automatic && !options.motion_states, "breathing",
          "without --motion-states");
  warn_if(options.caipi_shift && layout.roles.multiband == 1, "caipi-shift", "without simultaneous slices");
  warn_if(options.corrections.blip_origin != BlipOrigin::automatic && layout.roles.multiband == 1, "blip-origin",
          "without simultaneous slices");
  warn_if(options.corrections.shot_phases == ShotPhasing::all && !layout.has_shot_phases(), "shot-phases",
          "without interleaved shots of 2D EPI");
  warn_if(options.readout_oversampling && !layout.cartesian, "readout-oversampling",
          "on a scan that its trajectory places");
}

std::vector<Geometry> geometries_of(const std::vector<Slice>& slices) {
  std::vector<Geometry> parts(slices.size());
  std::ranges::transform(slices, parts.begin(), &Slice::geometry);
  return parts;
}

void note_layout(const ScanLayout& layout, Journal& journal) {
  const Roles& roles = layout.roles;
  journal.note("sampling", layout.epi ? "epi" : layout.cartesian ? "cartesian" : "non-cartesian");
  journal.note("channels", roles.channels);
  journal.note("encoded_matrix", layout.grid.encoded);
  journal.note("solved_matrix", layout.solved);
  journal.note("image_matrix", layout.grid.image);
  journal.note("voxel_mm", layout.grid.voxel_mm);
  journal.note("slices", std::ssize(layout.slices));
  journal.note("images_per_slice", std::ssize(layout.frames));
  journal.note("imaging_readouts", std::ssize(roles.imaging));
  journal.note("noise_readouts", std::ssize(roles.noise));
  journal.note("calibration", roles.calibration.empty()    ? "none flagged"
                              : roles.embedded_calibration ? "embedded"
                                                           : "separate");
  journal.note("k_sign", Index{layout.conjugate ? 1 : -1});
  journal.note("field_sign", Index{layout.conjugate == (layout.field_factor > 0) ? 1 : -1});
}

}  // namespace

LineSet ScanLayout::lines_of(const ScanSource& source, const Readouts& readouts) const {
  LineSet lines(solved);
  for (const Index i : readouts) {
    const LinePlacement& own = placement_of(source.index[i]);
    lines.add(own.ky(source.index[i].counters), own.kz(source.index[i].counters));
  }
  return lines;
}

float ScanLayout::sign_of(const AcquisitionHeader& readout) const {
  const LinePlacement& own = placement_of(readout);
  const Index steps =
      (habits.chops_lines ? own.ky(readout.counters) : 0) + (habits.chops_partitions ? own.kz(readout.counters) : 0);
  return steps % 2 == 0 ? 1 : -1;
}

Index ScanLayout::lines_from_centre(const AcquisitionHeader& readout) const {
  const LinePlacement& own = placement_of(readout);
  return (cartesian ? std::abs(own.ky(readout.counters)) : 0) +
         (cartesian || trajectory_scale.z == 0 ? std::abs(own.kz(readout.counters)) : 0);
}

std::optional<Geometry> ScanLayout::volume() const { return stack(geometries_of(slices)); }

std::vector<Stack> ScanLayout::stacks() const { return split_into_stacks(geometries_of(slices)); }

void override_timing(ScanSource& source, const ReadingOptions& options) {
  if (options.echo_spacing_ms) source.header.echo_spacing_ms = options.echo_spacing_ms;
  if (!options.echo_times_ms.empty()) source.header.echo_times_ms = options.echo_times_ms;
  if (!options.inversion_times_ms.empty()) source.header.inversion_times_ms = options.inversion_times_ms;
  for (AcquisitionHeader& readout : source.index) {
    if (options.dwell_us && !readout.has_any(Flag::noise)) readout.dwell_us = static_cast<float>(*options.dwell_us);
  }
}

void pool_contrasts(ScanLayout& layout) {
  layout.pools_contrasts = true;
  for (Slice& slice : layout.slices) {
    std::map<FrameKey, Readouts> pooled;
    for (const auto& image : slice.images) {
      Readouts& all = pooled[image.first.but_contrast()];
      all.insert(all.end(), image.second.begin(), image.second.end());
    }
    for (auto& image : pooled) std::ranges::sort(image.second);
    slice.images = std::move(pooled);
    slice.shares.clear();
    if (layout.roles.embedded_calibration) slice.calibration.clear();
  }
  std::ranges::transform(layout.frames, layout.frames.begin(), &FrameKey::but_contrast);
  layout.frames.erase(std::unique(layout.frames.begin(), layout.frames.end()), layout.frames.end());
}

ScanLayout survey_scan(ScanSource& source, const ReadingOptions& options, Journal& journal) {
  journal.warnings.insert(source.warnings.begin(), source.warnings.end());
  journal.choices.insert(source.choices.begin(), source.choices.end());
  override_timing(source, options);
  ScanLayout layout;
  layout.corrections = options.corrections;
  layout.habits = apply_habits(source, options.k_sign.has_value(), journal);
  assign_axes(source, options, journal);
  layout.roles = assign_roles(source, options, journal);
  const Readouts& imaging = layout.roles.imaging;
  EncodingSpace space = source.header.encodings[layout.roles.encoding_space];

  const TrajectorySurvey trajectory(source, imaging);
  const TrajectoryColumns columns = trajectory.columns(space, options, journal);
  journal.note("trajectory_columns", name_of(columns));
  layout.cartesian = columns == TrajectoryColumns::none;
  count_echoes(source, layout.roles, layout.cartesian, journal);
  const bool has_kz = columns == TrajectoryColumns::kx_ky_kz;
  const bool partitioned = partitions_vary(source, imaging);
  if (layout.cartesian) {
    layout.epi = is_epi(source, layout.roles);
    if (layout.epi) space.require(EncodingSpace::Numbers::gradient);
    // On ramps it is the gradient's area that spans the encoded matrix, whatever the number of samples.
    layout.has_stored_kx = layout.epi && space.is_from_sequence();
    if (!layout.has_stored_kx && (!layout.epi || !(space.trapezoid.flat_top_us > 0)))
      admit_oversampling(source, layout.roles, options.readout_oversampling, space, journal);
    if (partitioned && space.encoded.matrix.z <= 1) {
      throw Error("the readouts have several partition counters, but the encoded matrix has one; correct the header");
    }
  }
  if (!has_kz && !partitioned && space.encoded.matrix.z > 2) {
    journal.warn("partitions", fmt::format("the header has {} partitions but the readouts encode one, so the scan is "
                                           "read as 2D",
                                           space.encoded.matrix.z));
  }

  layout.grid = make_grid(space, space.encoded.matrix.z > 1 && (has_kz || partitioned), journal);
  layout.solved = layout.grid.transform;
  layout.has_stated_times = space.is_from_sequence();
  for (int axis = 0; axis < 3; ++axis)
    layout.k_offset[axis] = space.k_offset_per_m[axis] * layout.grid.voxel_mm[axis] / 1000;
  layout.placement =
      place_imaging(source, layout.roles, layout.habits, layout.grid, layout.cartesian, options, journal);
  if (layout.cartesian) {
    layout.solved.x = std::min(layout.solved.x, layout.grid.image.x);
  } else {
    const bool told = options.trajectory_units != TrajectoryUnits::automatic;
    layout.trajectory_scale =
        trajectory.scale(layout.grid, columns, told ? options.trajectory_units : source.header.trajectory_units,
                         space.is_round(), layout.habits.shares_scale, journal);
    layout.is_stored_echo_train = trajectory.is_echo_train();
  }
  if (!has_kz) check_counters(source, layout.roles, layout.grid, layout.placement, layout.cartesian, journal);
  layout.reference_placement =
      place_reference(source, layout.roles, layout.habits, layout.grid, layout.placement, layout.cartesian, journal);

  layout.conjugate = options.k_sign ? *options.k_sign > 0 : layout.habits.conjugates;
  layout.field_factor = options.field_sign && (*options.field_sign > 0) != layout.conjugate ? -1 : 1;
  if (options.spokes_per_frame) regroup_spokes(source, layout, *options.spokes_per_frame, journal);
  if (options.motion_states) sort_by_breathing(source, layout, options, journal);
  layout.slices = sort_into_slices(source, layout.roles, layout.grid, journal);
  const auto has_directions = [&](const Slice& slice) {
    return directions_of(source.index[slice.images.begin()->second.front()]).has_value();
  };
  layout.is_oriented = !layout.habits.loses_orientation && std::ranges::all_of(layout.slices, has_directions);
  if (layout.roles.multiband > 1) {
    expand_groups(source, layout, options, journal);
  } else if (!options.multiband) {
    std::set<std::uint16_t> calibrated;
    for (const Index i : layout.roles.calibration) calibrated.insert(source.index[i].counters.slice);
    refuse_collapsed_slices(std::ssize(calibrated), std::ssize(layout.slices));
  }
  complete_cine(source, layout, journal);
  find_shot_phases(source, layout);
  list_frames(layout, journal);
  check_claims(source, layout, !options.spokes_per_frame);
  assign_contrast_times(source.header, layout, !options.inversion_times_ms.empty());
  warn_of_idle_overrides(layout, options, journal);
  note_layout(layout, journal);
  return layout;
}

}  // namespace mrirecon
