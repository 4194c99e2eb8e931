#include "primitives/nufft/bins.hpp"

#include <limits>
#include <utility>

#include "primitives/core/for_each.hpp"
#include "primitives/nufft/gridder_bodies.hpp"

namespace mrirecon {

Placer::Placer(const Gridder::Spec& spec, const Buffer<KPoint>& device_points)
    : points(device_points.data()), grid(spec.grid), window(spec.window) {
  if (device_points.size() > std::numeric_limits<std::int32_t>::max() || std::max({grid.x, grid.y, grid.z}) > 65535) {
    throw Error("gridding takes at most 2^31 samples, and 65535 cells an axis");
  }
}

BinnedSamples sort_into_bins(Device& device, const Gridder::Spec& spec, const Shape& box, const Triple<int>& order) {
  const Buffer<KPoint> points(device, spec.points);
  const Placer place(spec, points);
  Histogram::Spec boxes{};
  for (int axis = 0; axis < 3; ++axis) {
    boxes.bins[axis] = ceil_div(spec.grid[order[axis]], box[order[axis]]);
    boxes.bins_per_unit[axis] = 1 / static_cast<float>(box[order[axis]]);
  }
  Buffer<Triple<float>> cells(device, points.size());
  Buffer<std::uint32_t> next(device, voxels(boxes.bins));
  for_each(device, points.size(), 1, gridding::FirstCell{place, order, cells.data()});
  plan_histogram(device, boxes)->count(cells.data(), points.size(), next.data());

  BinnedSamples sorted{Buffer<PlacedSample>(device, points.size()), {}};
  std::vector<std::uint32_t> starts = next.to_host();
  std::uint32_t total = 0;
  sorted.bins.reserve(starts.size() - std::ranges::count(starts, 0U));
  Triple<int> corner{};
  for (std::uint32_t& start : starts) {
    const std::uint32_t count = std::exchange(start, total);
    if (count > 0) sorted.bins.push_back({corner, total, count});
    total += count;
    for (const int axis : {order.x, order.y, order.z}) {
      corner[axis] += static_cast<int>(box[axis]);
      if (corner[axis] < spec.grid[axis]) break;
      corner[axis] = 0;
    }
  }
  device.copy(next.data(), starts.data(), next.bytes());

  const gridding::Scatter scatter{place, boxes, cells.data(), next.data(), sorted.samples.data()};
  if (device.is_cpu()) {
    for (Index i = 0; i < points.size(); ++i) scatter(Site{.x = i});
  } else {
    for_each(device, points.size(), 1, scatter);
  }
  return sorted;
}

Footprint binning_footprint(const Gridder::Spec& spec, const Shape& box) {
  const Index boxes = ceil_div(spec.grid.x, box.x) * ceil_div(spec.grid.y, box.y) * ceil_div(spec.grid.z, box.z);
  const Footprint sorting = held<KPoint>(spec.count) + held<Triple<float>>(spec.count) + held<std::uint32_t>(boxes);
  return held<PlacedSample>(spec.count) + sorting.released() + on_host<Bin>(std::min(boxes, spec.count));
}

}  // namespace mrirecon
