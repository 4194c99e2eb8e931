#include "recon/scan/slices.hpp"

#include <algorithm>
#include <set>

#include "primitives/core/error.hpp"

namespace mrirecon {
namespace {

Geometry geometry_of(const AcquisitionHeader& readout, const Grid& grid, Journal& journal) {
  Geometry geometry{grid.image, grid.voxel_mm, to_vector(readout.position_mm)};
  if (!std::isfinite(dot(geometry.centre_mm, geometry.centre_mm))) {
    throw Error("the position of slice {} is not finite", readout.counters.slice);
  }
  if (const auto directions = directions_of(readout)) {
    geometry.directions = *directions;
  } else {
    journal.warn("directions",
                 "the readouts give no usable directions, so the image is labelled axial; its "
                 "orientation in the patient is unknown");
  }
  return geometry;
}

void order_in_space(std::vector<Slice>& slices, Journal& journal) {
  const Geometry first = slices.front().geometry;
  const auto at_first = [&](const Slice& slice) {
    return slice.geometry.centre_mm == first.centre_mm && slice.geometry.directions == first.directions;
  };
  if (slices.size() > 1 && std::ranges::all_of(slices, at_first)) {
    journal.warn("positions", "all slices give the same position, so they are stacked by their counters, with no gap");
    for (std::size_t i = 0; i < slices.size(); ++i) {
      const double offset_mm = static_cast<double>(i * first.matrix.z) * first.voxel_mm.z;
      slices[i].geometry.centre_mm = step(first.centre_mm, offset_mm, first.directions.z);
    }
  }
  sort_along_slice_direction(slices);
}

/// Calibration-only lines join the image that they were acquired with, where it does not have them already.
void embed_calibration(const ScanSource& source, Slice& slice) {
  const auto place = [&](Index i) {
    const Counters& c = source.index[i].counters;
    return std::tuple(c.line, c.partition, c.average);
  };
  for (const auto& entry : slice.calibration) {
    const auto image = slice.images.find(entry.first);
    if (image == slice.images.end()) continue;
    Readouts& readouts = image->second;
    std::set<decltype(place(0))> taken;
    for (const Index i : readouts) taken.insert(place(i));
    std::ranges::copy_if(entry.second, std::back_inserter(readouts),
                         [&](Index i) { return !taken.contains(place(i)); });
    std::ranges::sort(readouts);
  }
}

}  // namespace

void sort_along_slice_direction(std::vector<Slice>& slices) {
  const Vector normal = slices.front().geometry.directions.z;
  std::ranges::stable_sort(slices, {}, [&](const Slice& slice) { return dot(slice.geometry.centre_mm, normal); });
}

void refuse_collapsed_slices(Index calibrated, Index imaged) {
  if (calibrated < 2 * imaged || calibrated % imaged != 0) return;
  throw Error(
      "the scan has references for {} slices but images of {}, as a simultaneous multi-slice (multiband) scan does; "
      "give --multiband {}, or --multiband 1 if each slice was excited alone",
      calibrated, imaged, calibrated / imaged);
}

std::vector<Slice> sort_into_slices(const ScanSource& source, const Roles& roles, const Grid& grid, Journal& journal) {
  std::map<std::uint16_t, Slice> by_counter;
  for (const Index i : roles.imaging) {
    const AcquisitionHeader& readout = source.index[i];
    Slice& slice = by_counter[readout.counters.slice];
    if (slice.images.empty()) slice = {readout.counters.slice, geometry_of(readout, grid, journal), {}, {}};
    slice.images[FrameKey::of(readout.counters)].push_back(i);
    const auto directions = directions_of(readout);
    if (distance(to_vector(readout.position_mm), slice.geometry.centre_mm) > 0.5 * grid.voxel_mm.x ||
        (directions && !are_aligned({.directions = *directions}, slice.geometry))) {
      slice.moves = true;
      journal.warn("motion", fmt::format("slice {} moves or turns during the scan; NIfTI and NRRD label all its images "
                                         "as it began, and its coil maps do not follow it",
                                         readout.counters.slice));
    }
  }
  for (const Index i : roles.calibration) {
    const Counters& counters = source.index[i].counters;
    const auto slice = by_counter.find(counters.slice);
    if (slice != by_counter.end()) slice->second.calibration[FrameKey::of(counters)].push_back(i);
  }
  std::vector<Slice> slices;
  for (auto& entry : by_counter) {
    if (roles.embedded_calibration) embed_calibration(source, entry.second);
    slices.push_back(std::move(entry.second));
  }
  order_in_space(slices, journal);
  return slices;
}

}  // namespace mrirecon
