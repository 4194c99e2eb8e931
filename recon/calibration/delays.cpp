#include "recon/scan/delays.hpp"

#include <algorithm>

#include "recon/calibration/delay_fit.hpp"
#include "recon/scan/layout.hpp"

namespace mrirecon {
namespace {

/// The centres of some spokes of a slice, in cycles per `fov_mm`. Nothing unless all are straight and cross the centre.
std::optional<SpokeCentres> spoke_centres(ScanSource& source, const ScanLayout& layout, const Slice& slice,
                                          double fov_mm) {
  const int axes = layout.trajectory_scale.z != 0 ? 3 : 2;
  const auto partition = [&](Index i) { return source.index[i].counters.partition; };
  const Readouts& first_image = slice.images.begin()->second;
  const bool stack =
      std::ranges::any_of(first_image, [&](Index i) { return partition(i) != partition(first_image[0]); });
  // Frames of one contrast are pooled until there are enough, and the latest are nearest to the steady state.
  Readouts pool;
  for (auto image = slice.images.rbegin(); image != slice.images.rend() && pool.size() < 12; ++image) {
    if (image->first.contrast != slice.images.rbegin()->first.contrast) continue;
    std::ranges::copy_if(image->second, std::back_inserter(pool),
                         [&](Index i) { return !stack || layout.placement.kz(source.index[i].counters) == 0; });
  }
  std::ranges::sort(pool);
  const bool ball = axes == 3 && !stack;
  const double reach = ball ? 1.6 : 2.6;

  SpokeCentres centres{layout.roles.channels};
  bool straight = true;
  const auto add = [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    const auto at = [&](Index i) {
      Vector k{};
      for (int axis = 0; axis < axes; ++axis) {
        k[axis] = readout.trajectory[i * header.trajectory_columns + axis] * layout.trajectory_scale[axis] * fov_mm /
                  layout.grid.voxel_mm[axis];
      }
      return k;
    };
    const Index end = header.samples - header.discard_post;
    const Vector first = at(header.discard_pre);
    const Vector span = step(at(end - 1), -1, first);
    const Vector along = step({}, 1 / distance(span, {}), span);
    straight = straight && dot(first, along) < -reach && dot(at(end - 1), along) > reach;
    double last = -INFINITY;
    for (Index i = header.discard_pre; straight && i < end; ++i) {
      const Vector k = at(i);
      const double radius = dot(k, along);
      straight = distance(k, step({}, radius, along)) < 0.51;
      if (std::abs(radius) > reach || radius < last + 0.4) continue;
      last = radius;
      centres.points.push_back(k);
      centres.directions.push_back(along);
      for (Index c = 0; c < header.channels; ++c) centres.samples.push_back(readout.samples[c * header.samples + i]);
    }
  };
  source.read(spread_over(pool, ball ? 72 : 24), add);
  if (!straight || centres.points.size() < 60) return std::nullopt;
  return centres;
}

}  // namespace

Vector GradientDelays::shift(const Vector& first, const Vector& last, const Triple<double>& voxel_mm) const {
  Vector along{};
  for (int axis = 0; axis < 3; ++axis) along[axis] = (last[axis] - first[axis]) / voxel_mm[axis];
  const double length = distance(along, {});
  Vector moved{};
  for (int axis = 0; length > 0 && axis < 3; ++axis) moved[axis] = dot(rows[axis], along) / length * voxel_mm[axis];
  return moved;
}

std::map<std::uint16_t, GradientDelays> find_delays(ScanSource& source, const ScanLayout& layout, Journal& journal) {
  const Grid& grid = layout.grid;
  const double fov_mm = std::max(grid.voxel_mm.x * static_cast<double>(grid.image.x),
                                 grid.voxel_mm.y * static_cast<double>(grid.image.y));
  // Parallel slices have the same gradients, and the middle one is the likeliest to hold signal.
  std::vector<std::vector<const Slice*>> groups;
  for (const Slice& slice : layout.slices) {
    const auto group = std::ranges::find_if(
        groups, [&](const auto& members) { return are_aligned(members.front()->geometry, slice.geometry); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&slice);
  }
  std::map<std::uint16_t, GradientDelays> found;
  for (const auto& group : groups) {
    const auto centres = spoke_centres(source, layout, *group[group.size() / 2], fov_mm);
    const auto rows = centres ? fit_delays(*centres) : std::nullopt;
    if (!rows) continue;
    journal.note("gradient_delay_cycles", Vector{rows->x.x, rows->y.y, rows->z.z});
    GradientDelays delays;
    for (int axis = 0; axis < 3; ++axis) delays.rows[axis] = step({}, 1 / fov_mm, (*rows)[axis]);
    for (const Slice* slice : group) found[slice->counter] = delays;
  }
  return found;
}

}  // namespace mrirecon
