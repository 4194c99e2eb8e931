#include "recon/scan/layout.hpp"

#include <algorithm>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/scan/limits.hpp"
#include "recon/scan/slices.hpp"
#include "recon/scan/trajectory.hpp"

namespace mrirecon {
namespace {

bool partitions_vary(const ScanSource& source, const Readouts& imaging) {
  const auto first = source.index[imaging.front()].counters.partition;
  return std::ranges::any_of(imaging, [&](Index i) { return source.index[i].counters.partition != first; });
}

void refuse_epi(const ScanSource& source, const EncodingSpace& space, const Readouts& imaging) {
  const auto reversed = [&](Index i) { return source.index[i].has_any(Flag::reversed); };
  const auto navigator = [](const AcquisitionHeader& readout) { return readout.has_any(Flag::phase_correction); };
  const bool alternates = std::ranges::any_of(imaging, reversed);
  if (space.trajectory == "epi" || (alternates && (space.trajectory_description == "conventionalepi" ||
                                                   std::ranges::any_of(source.index, navigator)))) {
    throw Error(
        "EPI scans need ramp regridding and ghost correction, which are not supported; store a trajectory "
        "with each readout to reconstruct one as a non-Cartesian scan");
  }
}

/// Readouts twice as long as the encoded matrix are oversampled, although the header does not say so.
void admit_oversampling(const AcquisitionHeader& readout, EncodingSpace& space, Journal& journal) {
  Space& encoded = space.encoded;
  if (encoded.matrix.x < 2 || encoded.matrix.x > limits::matrix_axis) return;
  if (readout.kept_samples() == 2 * encoded.matrix.x) {
    journal.warn("readout", fmt::format("readouts have {} samples but the encoded matrix {}, so they are taken to be "
                                        "oversampled twice",
                                        readout.kept_samples(), encoded.matrix.x));
    if (space.recon.matrix.x == 0) space.recon.matrix.x = encoded.matrix.x;
    encoded.matrix.x *= 2;
    encoded.fov_mm.x *= 2;
  } else if (readout.kept_samples() > encoded.matrix.x + encoded.matrix.x / 8) {
    journal.warn("readout", fmt::format("readouts have {} samples but the encoded matrix {}; if they are oversampled, "
                                        "the image is squeezed along the readout",
                                        readout.kept_samples(), encoded.matrix.x));
  }
}

LinePlacement placement_of(const EncodingSpace& space, const Grid& grid) {
  // Converters that know no limits write a centre of 0.
  const auto centre = [](const std::optional<Index>& given, Index size) {
    return given.value_or(0) > 0 ? *given : size / 2;
  };
  LinePlacement placement{grid.transform.x, centre(space.centre_line, grid.encoded.y), {}};
  if (grid.encoded.z > 1) placement.centre_partition = centre(space.centre_partition, grid.encoded.z);
  return placement;
}

/// Segmented scans round the number of lines up, so a few may lie past the matrix. Many do not.
void check_counters(const ScanSource& source, const ScanLayout& layout, Journal& journal) {
  const Shape& matrix = layout.grid.encoded;
  const LinePlacement& placement = layout.placements.at(layout.roles.encoding_space);
  for (const Index i : layout.roles.imaging) {
    const Counters& counters = source.index[i].counters;
    const Shape k{0, layout.cartesian ? placement.ky(counters) : 0, placement.kz(counters)};
    for (const int axis : {1, 2}) {
      const Index excess = std::abs(k[axis]) - matrix[axis] / 2;
      if (excess > 4 + matrix[axis] / 4) {
        throw Error(
            "acquisition {} has the encoding counters ({}, {}), far outside the encoded matrix of {} x {} x {}; "
            "correct the header or the counters",
            i, counters.line, counters.partition, matrix.x, matrix.y, matrix.z);
      }
      if (excess > 0 && std::abs(k[axis]) > layout.grid.transform[axis] / 2) {
        journal.warn("lines", "some lines lie outside the encoded matrix, and are left out");
      }
    }
  }
}

/// A reference scan in another encoding space may have any resolution, but must see the same field of view.
void place_calibration(const ScanSource& source, ScanLayout& layout, Journal& journal) {
  for (const Index i : layout.roles.calibration) {
    const Index number = source.index[i].encoding_space;
    if (layout.placements.contains(number)) continue;
    const EncodingSpace& space = source.header.encodings[number];
    const Grid grid = make_grid(space, layout.grid.encoded.z > 1, journal);
    const auto ratio = [&](int axis) { return grid.encoded_fov_mm[axis] / layout.grid.encoded_fov_mm[axis]; };
    if (!layout.cartesian || std::abs(ratio(1) - 1) > 0.01 || (grid.encoded.z > 1 && std::abs(ratio(2) - 1) > 0.01) ||
        ratio(0) > 4 || std::llround(grid.encoded_fov_mm.x / layout.grid.voxel_mm.x) < layout.solved.x) {
      journal.warn("calibration", "the calibration scan has another field of view or trajectory, and is not used");
      layout.roles.calibration.clear();
      return;
    }
    LinePlacement& placement = layout.placements[number] = placement_of(space, grid);
    placement.readout_size = std::llround(grid.encoded_fov_mm.x / layout.grid.voxel_mm.x);
  }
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
    journal.warn("missing images",
                 fmt::format("{} of the {} images have no data, and are left blank", slots - images, slots));
  }
}

void note_layout(const ScanLayout& layout, Journal& journal) {
  const Roles& roles = layout.roles;
  journal.note("sampling", layout.cartesian ? "cartesian" : "non-cartesian");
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
}

}  // namespace

LineSet ScanLayout::lines_of(const ScanSource& source, const Readouts& readouts) const {
  LineSet lines(solved);
  for (const Index i : readouts) {
    const LinePlacement& placement = placements.at(source.index[i].encoding_space);
    lines.add(placement.ky(source.index[i].counters), placement.kz(source.index[i].counters));
  }
  return lines;
}

std::optional<Geometry> ScanLayout::volume() const {
  std::vector<Geometry> parts(slices.size());
  std::ranges::transform(slices, parts.begin(), &Slice::geometry);
  return stack(parts);
}

ScanLayout survey_scan(ScanSource& source, const ReadingOptions& options, Journal& journal) {
  ScanLayout layout;
  layout.roles = assign_roles(source, journal);
  const Readouts& imaging = layout.roles.imaging;
  EncodingSpace space = source.header.encodings[layout.roles.encoding_space];

  const TrajectorySurvey trajectory(source, imaging);
  const TrajectoryColumns columns = trajectory.columns(space, options, journal);
  journal.note("trajectory_columns", name_of(columns));
  layout.cartesian = columns == TrajectoryColumns::none;
  const bool has_kz = columns == TrajectoryColumns::kx_ky_kz;
  const bool partitioned = partitions_vary(source, imaging);
  if (layout.cartesian) {
    refuse_epi(source, space, imaging);
    admit_oversampling(source.index[imaging.front()], space, journal);
    if (partitioned && space.encoded.matrix.z <= 1) {
      throw Error("the readouts have several partition counters, but the encoded matrix has one; correct the header");
    }
  }
  if (layout.cartesian && source.header.xml.empty() && space.encoded.matrix.x == 1 &&
      std::ssize(imaging) >= voxels(space.encoded.matrix)) {
    journal.warn("trajectory",
                 "the k-space has one sample along x and is read as a Cartesian plane; if it holds spokes or spirals, "
                 "give --trajectory");
  }
  if (!has_kz && !partitioned && space.encoded.matrix.z > 2) {
    journal.warn("partitions", fmt::format("the header has {} partitions but the readouts encode one, so the scan is "
                                           "read as 2D",
                                           space.encoded.matrix.z));
  }

  layout.grid = make_grid(space, space.encoded.matrix.z > 1 && (has_kz || partitioned), journal);
  layout.solved = layout.grid.transform;
  layout.placements[layout.roles.encoding_space] = placement_of(space, layout.grid);
  if (layout.cartesian) {
    layout.solved.x = std::min(layout.solved.x, layout.grid.image.x);
  } else {
    const bool told = options.trajectory_units != TrajectoryUnits::automatic;
    layout.trajectory_scale =
        trajectory.scale(layout.grid, columns, told ? options.trajectory_units : source.header.trajectory_units,
                         space.is_round(), journal);
  }
  if (!has_kz) check_counters(source, layout, journal);
  place_calibration(source, layout, journal);

  const bool siemens = source.header.vendor.find("siemens") != std::string::npos;
  layout.conjugate = options.k_sign ? *options.k_sign > 0 : siemens;
  layout.reversal_offset = siemens ? -1 : 0;
  layout.slices = sort_into_slices(source, layout.roles, layout.grid, journal);
  list_frames(layout, journal);
  note_layout(layout, journal);
  return layout;
}

}  // namespace mrirecon
