#include "recon/scan/placement.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

/// Converters that know no limits write a centre of 0.
Index stated_centre(const std::optional<Index>& given, Index size) { return given.value_or(0) > 0 ? *given : size / 2; }

/// The usual centre if the readouts lie on both sides of it, and else their middle.
Index centre_among(const ScanSource& source, const Readouts& readouts, std::uint16_t Counters::*counter, Index usual) {
  const auto value = [&](Index i) { return Index{source.index[i].counters.*counter}; };
  const auto ends = std::ranges::minmax(readouts, {}, value);
  return value(ends.min) <= usual && usual <= value(ends.max) ? usual : (value(ends.min) + value(ends.max) + 1) / 2;
}

}  // namespace

LinePlacement place_imaging(const ScanSource& source, const Roles& roles, const Grid& grid, bool cartesian,
                            const ReadingOptions& options, Journal& journal) {
  const EncodingSpace& space = source.header.encodings[roles.encoding_space];
  const auto& user = source.index[roles.imaging.front()].counters.user;
  const auto centre = [&](const std::string& name, std::optional<Index> forced, Index stated, Index scanners) {
    const bool disputed = !forced && source.header.is_siemens() && scanners > 0 && scanners != stated;
    if (disputed) {
      journal.warn(
          "centre " + name,
          fmt::format("the header puts the centre of k-space at {0} {1} but the scanner at {2}, which is used; "
                      "--centre-{0} overrides both",
                      name, stated, scanners));
    }
    const Index chosen = forced.value_or(disputed ? scanners : stated);
    journal.note("centre_" + name, chosen);
    return chosen;
  };
  LinePlacement placement{grid.transform.x, 0, {}};
  if (cartesian) {
    placement.centre_line =
        centre("line", options.centre_line, stated_centre(space.centre_line, grid.encoded.y), user[5]);
  }
  if (grid.encoded.z > 1) {
    placement.centre_partition =
        centre("partition", options.centre_partition, stated_centre(space.centre_partition, grid.encoded.z), user[6]);
  }
  return placement;
}

void check_counters(const ScanSource& source, const Roles& roles, const Grid& grid, const LinePlacement& placement,
                    bool cartesian, Journal& journal) {
  const Shape& matrix = grid.encoded;
  for (const Index i : roles.imaging) {
    const Counters& counters = source.index[i].counters;
    const Shape k{0, cartesian ? placement.ky(counters) : 0, placement.kz(counters)};
    for (const int axis : {1, 2}) {
      // Segmented scans round the number of lines up, so a few may lie past the matrix. Many do not.
      const Index excess = std::abs(k[axis]) - matrix[axis] / 2;
      if (excess > 4 + matrix[axis] / 4) {
        throw Error(
            "acquisition {} has the encoding counters ({}, {}), far outside the encoded matrix of {} x {} x {}; "
            "correct the header or the counters",
            i, counters.line, counters.partition, matrix.x, matrix.y, matrix.z);
      }
      if (excess > 0 && std::abs(k[axis]) > grid.transform[axis] / 2) {
        journal.warn("lines", "some lines lie outside the encoded matrix, and are left out");
      }
    }
  }
}

std::optional<LinePlacement> place_reference(const ScanSource& source, Roles& roles, const Grid& grid,
                                             const LinePlacement& imaging, bool cartesian, Journal& journal) {
  if (roles.calibration.empty() || roles.embedded_calibration) return std::nullopt;
  const Index number = source.index[roles.calibration.front()].encoding_space;
  std::erase_if(roles.calibration, [&](Index i) { return source.index[i].encoding_space != number; });
  // Lines that also serve the image have the image's counters.
  if (std::ranges::any_of(roles.calibration,
                          [&](Index i) { return source.index[i].has_any(Flag::calibration_and_imaging); }))
    return std::nullopt;
  LinePlacement placement = imaging;
  if (number != roles.encoding_space) {
    const EncodingSpace& space = source.header.encodings[number];
    const Grid own = make_grid(space, grid.encoded.z > 1, journal);
    const auto ratio = [&](int axis) { return own.encoded_fov_mm[axis] / grid.encoded_fov_mm[axis]; };
    const double width = own.encoded_fov_mm.x / grid.voxel_mm.x;
    if (!cartesian || std::abs(ratio(1) - 1) > 0.01 || (grid.encoded.z > 1 && std::abs(ratio(2) - 1) > 0.01) ||
        ratio(0) > 4 || std::llround(width) < std::min(grid.transform.x, grid.image.x)) {
      journal.warn("calibration", "the calibration scan has another field of view or trajectory, and is not used");
      roles.calibration.clear();
      return std::nullopt;
    }
    placement = {std::llround(width), stated_centre(space.centre_line, own.encoded.y), {}};
    if (own.encoded.z > 1) placement.centre_partition = stated_centre(space.centre_partition, own.encoded.z);
  }
  placement.centre_line = centre_among(source, roles.calibration, &Counters::line, placement.centre_line);
  if (placement.centre_partition) {
    placement.centre_partition =
        centre_among(source, roles.calibration, &Counters::partition, *placement.centre_partition);
  }
  return placement;
}

}  // namespace mrirecon
