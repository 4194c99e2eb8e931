#include "recon/scan/placement.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/scan/oversampling.hpp"

namespace mrirecon {
namespace {

/// Converters that know no limits write a centre of 0.
Index stated_centre(const std::optional<Index>& given, Index size) { return given.value_or(0) > 0 ? *given : size / 2; }

/// The usual centre if the readouts lie on both sides of it, and else their middle.
Index centre_among(const ScanSource& source, const Readouts& readouts, std::uint16_t Counters::*counter, Index usual) {
  const auto value = [&](Index i) { return Index{source.index[i].counters.*counter}; };
  const auto ends = std::ranges::minmax(readouts, {}, value);
  return value(ends.min) < usual && usual < value(ends.max) ? usual : (value(ends.min) + value(ends.max) + 1) / 2;
}

/// Readouts that stop short of the matrix may have a lower resolution, as a centre in their middle says, or be a half
/// scan. The strongest line of the first slice decides.
Index centre_by_signal(ScanSource& source, const Readouts& imaging, std::uint16_t Counters::*counter, Index stated,
                       Index size) {
  const auto value = [&](Index i) { return Index{source.index[i].counters.*counter}; };
  const auto ends = std::ranges::minmax(imaging, {}, value);
  const Index low = value(ends.min);
  const Index high = value(ends.max);
  if (high - low + 1 > size - 4 || std::abs(2 * stated - low - high) > 4) return stated;

  const Counters& first = source.index[imaging.front()].counters;
  Readouts image = imaging;
  std::erase_if(image, [&](Index i) {
    const Counters& c = source.index[i].counters;
    return c.slice != first.slice || c.repetition != first.repetition || c.contrast != first.contrast ||
           c.phase != first.phase;
  });
  std::vector<double> peaks(high + 1);
  double total = 0;
  source.read(image, [&](const Acquisition& readout) {
    double energy = 0;
    for (const Complex sample : readout.samples)
      energy += double{sample.re} * sample.re + double{sample.im} * sample.im;
    double& peak = peaks[readout.header.counters.*counter];
    peak = std::max(peak, energy);
    total += energy;
  });
  const Index strongest = std::ranges::max_element(peaks) - peaks.begin();
  if (!(peaks[strongest] > 3 * total / static_cast<double>(image.size()))) return stated;
  // The echo may lie a line or two from the centre. A half scan mostly fills one side of the matrix.
  const Index readings[] = {stated, high - (size - 1) / 2, low + size / 2};
  const Index nearest = std::ranges::min(readings, {}, [&](Index each) { return std::abs(each - strongest); });
  return std::abs(nearest - strongest) <= 2 ? nearest : strongest;
}

}  // namespace

LinePlacement place_imaging(ScanSource& source, const Roles& roles, const Habits& habits, const Grid& grid,
                            bool cartesian, const ReadingOptions& options, Journal& journal) {
  const EncodingSpace& space = source.header.encodings[roles.encoding_space];
  const auto& user = source.index[roles.imaging.front()].counters.user;
  const auto centre = [&](const std::string& name, std::uint16_t Counters::*counter, std::optional<Index> forced,
                          std::optional<Index> given, Index size, Index scanners) {
    if (!forced) space.require(EncodingSpace::Numbers::centre);
    Index stated = stated_centre(given, size);
    if (!forced && habits.centres_limits) stated = centre_by_signal(source, roles.imaging, counter, stated, size);
    const bool disputed = !forced && habits.counts_centre && scanners > 0 && scanners != stated;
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
        centre("line", &Counters::line, options.centre_line, space.centre_line, grid.encoded.y, user[5]);
  }
  if (grid.encoded.z > 1) {
    placement.centre_partition = centre("partition", &Counters::partition, options.centre_partition,
                                        space.centre_partition, grid.encoded.z, user[6]);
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
            "correct the header or the counters, or give --sequence if Pulseq made the scan",
            i, counters.line, counters.partition, matrix.x, matrix.y, matrix.z);
      }
      if (excess > 0 && std::abs(k[axis]) > grid.transform[axis] / 2) {
        journal.warn("lines", "some lines lie outside the encoded matrix, and are left out");
      }
    }
  }
}

std::optional<LinePlacement> place_reference(const ScanSource& source, Roles& roles, const Habits& habits,
                                             const Grid& grid, const LinePlacement& imaging, bool cartesian,
                                             Journal& journal) {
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
  const AcquisitionHeader& first = source.index[roles.calibration.front()];
  // The header of EPI on ramps leaves oversampling out, but a reference whose lines all run one way has no ramps.
  const bool is_one_way =
      std::ranges::none_of(roles.calibration, [&](Index i) { return source.index[i].has_any(Flag::reversed); });
  if (number == roles.encoding_space && cartesian && is_one_way && 4 * symmetric_samples(first) > 7 * grid.encoded.x &&
      std::ranges::any_of(roles.imaging, [&](Index i) { return source.index[i].has_any(Flag::reversed); }))
    placement.readout_size *= 2;
  if (habits.counts_centre && first.counters.user[5] > 0) placement.centre_line = first.counters.user[5];
  if (habits.counts_centre && first.counters.user[6] > 0 && placement.centre_partition)
    placement.centre_partition = first.counters.user[6];
  placement.centre_line = centre_among(source, roles.calibration, &Counters::line, placement.centre_line);
  if (placement.centre_partition) {
    placement.centre_partition =
        centre_among(source, roles.calibration, &Counters::partition, *placement.centre_partition);
  }
  return placement;
}

}  // namespace mrirecon
