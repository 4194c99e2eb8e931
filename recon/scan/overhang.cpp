#include "recon/scan/overhang.hpp"

#include <algorithm>

#include "recon/scan/limits.hpp"
#include "recon/scan/projection.hpp"

namespace mrirecon {
namespace {

struct Spoke {
  Index readout = -1;
  /// The unit vector from its first sample to its last, in voxels.
  Vector along{};
};

/// The place of each kept sample along a spoke, or nothing if the readout is no straight line through the centre.
std::vector<double> places_along(const Acquisition& readout, const ScanLayout& layout, const Vector& along) {
  const AcquisitionHeader& header = readout.header;
  const double cell = 1 / static_cast<double>(layout.solved.x);
  std::vector<double> places;
  for (Index i = header.discard_pre; i < header.samples - header.discard_post; ++i) {
    const Vector k = layout.position(readout, i);
    const double place = dot(k, along);
    if (!(distance(k, step({}, place, along)) < cell) || (!places.empty() && place < places.back())) return {};
    places.push_back(place);
  }
  return places;
}

/// For each axis, the readout through the centre that runs most nearly along it.
Triple<Spoke> spokes_along_axes(ScanSource& source, const ScanLayout& layout, Readouts image) {
  const bool has_kz = layout.trajectory_scale.z != 0;
  std::erase_if(image, [&](Index i) { return !has_kz && layout.placement.kz(source.index[i].counters) != 0; });
  Triple<Spoke> best;
  ReadoutBuffer buffer;
  for (const Index i : spread_over(image, layout.solved.z > 1 && has_kz ? 256 : 32)) {
    const Acquisition readout = source.fetch(i, buffer);
    const Vector first = layout.position(readout, readout.header.discard_pre);
    const Vector last = layout.position(readout, readout.header.samples - readout.header.discard_post - 1);
    const Vector along = step({}, 1 / distance(last, first), step(last, -1, first));
    if (!(distance(first, step({}, dot(first, along), along)) * static_cast<double>(layout.solved.x) < 1)) continue;
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(along[axis]) > std::max(0.8, std::abs(best[axis].along[axis]))) best[axis] = {i, along};
    }
  }
  return best;
}

}  // namespace

void widen_for_overhang(ScanSource& source, ScanLayout& layout, Journal& journal) {
  if (layout.cartesian || layout.is_stored_echo_train) return;
  Shape wider = layout.solved;
  ReadoutBuffer buffer;
  for (const Slice& slice : layout.slices) {
    const Triple<Spoke> spokes = spokes_along_axes(source, layout, slice.images.begin()->second);
    for (int axis = 0; axis < 3; ++axis) {
      if (spokes[axis].readout < 0) continue;
      const Vector& along = spokes[axis].along;
      const Acquisition readout = source.fetch(spokes[axis].readout, buffer);
      const double reach = object_reach(readout, places_along(readout, layout, along));
      double corner = 0;
      for (int each = 0; each < 3; ++each)
        corner += std::abs(along[each]) * static_cast<double>(layout.solved[each]) / 2;
      if (reach <= corner) continue;
      const Index extent = layout.solved[axis];
      wider[axis] =
          std::max(wider[axis], 2 * reach < 1.35 * static_cast<double>(extent) ? extent + extent / 2 : 2 * extent);
    }
  }
  if (wider == layout.solved || std::max({wider.x, wider.y, wider.z}) > limits::matrix_axis ||
      voxels(wider) > limits::matrix_voxels)
    return;
  layout.solved = wider;
  journal.choices["solved_matrix"] = wider;
  journal.note("object_overhangs", true);
}

}  // namespace mrirecon
