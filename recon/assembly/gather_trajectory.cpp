#include <algorithm>
#include <cstring>

#include "primitives/core/error.hpp"
#include "recon/assembly/timing.hpp"

namespace mrirecon {
namespace {

/// `stored(i)` is the position of sample i in cycles per voxel.
template <class Stored>
ReadoutPath path_of(const AcquisitionHeader& header, const Shape& shape, const Stored& stored) {
  const Index end = header.samples - header.discard_post;
  const bool flat = stored(header.discard_pre).z == stored(end - 1).z;
  const auto cycles = [&](Index i) {
    const Vector k = stored(i);
    return Vector{k.x * static_cast<double>(shape.x), k.y * static_cast<double>(shape.y),
                  flat ? 0 : k.z * static_cast<double>(shape.z)};
  };
  std::vector<double> away;
  for (Index i = header.discard_pre; i < end; ++i) away.push_back(distance(cycles(i), {}));
  auto nearest =
      std::ranges::find_if(away, [least = std::ranges::min(away)](double each) { return each <= least + near_enough; });
  while (nearest + 1 != away.end() && nearest[1] < *nearest) ++nearest;
  return {&header, cycles(header.discard_pre), cycles(end - 1), header.discard_pre + (nearest - away.begin()),
          *nearest};
}

}  // namespace

Frame gather_trajectory(Device& host, ScanSource& source, const ScanLayout& layout, const Readouts& readouts,
                        bool timed, Journal& journal) {
  const Shape& shape = layout.solved;
  const Triple<double>& scale = layout.trajectory_scale;
  const LinePlacement& placement = layout.placement;
  const Index channels = layout.roles.channels;
  const int stored_axes = scale.z != 0 ? 3 : 2;
  Index most = 0;
  for (const Index i : readouts) {
    if (source.index[i].trajectory_columns < stored_axes) throw Error("acquisition {} lacks its trajectory", i);
    most += source.index[i].kept_samples();
  }

  Buffer<Complex> samples(host, channels * most);
  Trajectory points;
  points.reserve(most);
  std::vector<Index> kept;
  std::vector<float> times;
  std::vector<ReadoutPath> paths;
  std::vector<Index> ends;
  source.read(readouts, [&](const Acquisition& readout) {
    check_finite(readout);
    const AcquisitionHeader& header = readout.header;
    const Index first = std::ssize(points);
    const Index end = header.samples - header.discard_post;
    const auto stored = [&](Index i) {
      Vector k{0, 0, static_cast<double>(placement.kz(header.counters)) / static_cast<double>(shape.z)};
      for (int axis = 0; axis < stored_axes; ++axis)
        k[axis] = readout.trajectory[i * header.trajectory_columns + axis] * scale[axis];
      return k;
    };
    const auto delays = layout.delays.find(header.counters.slice);
    const Vector shift = delays == layout.delays.end()
                             ? Vector{}
                             : delays->second.shift(stored(header.discard_pre), stored(end - 1), layout.grid.voxel_mm);
    kept.clear();
    for (Index i = header.discard_pre; i < end; ++i) {
      const Vector k = step(stored(i), 1, shift);
      if (!std::isfinite(k.x + k.y + k.z)) throw Error("the trajectory holds coordinates that are not finite");
      // Trajectories often pass the edge slightly. Further out, a sample would fold onto one that means something else.
      if (std::max({std::abs(k.x), std::abs(k.y), std::abs(k.z)}) > 0.51) continue;
      points.push_back({static_cast<float>(k.x), static_cast<float>(k.y), static_cast<float>(k.z)});
      kept.push_back(i);
    }
    if (timed) {
      paths.push_back(path_of(source.index[readouts[paths.size()]], shape, stored));
      for (const Index i : kept) times.push_back(static_cast<float>(dwell_seconds(header) * static_cast<double>(i)));
      ends.push_back(std::ssize(times));
    }
    for (Index channel = 0; channel < channels; ++channel) {
      const Complex* from = readout.samples.data() + channel * header.samples;
      std::ranges::transform(kept, samples.data() + channel * most + first, [from](Index i) { return from[i]; });
    }
  });

  const std::vector<double> starts = start_times(source.header, paths);
  for (Index r = 0, i = 0; r < std::ssize(starts); ++r) {
    for (; i < ends[r]; ++i) times[i] += static_cast<float>(starts[r]);
  }
  const Index count = std::ssize(points);
  if (count == 0) throw Error("the whole trajectory lies outside the matrix; check --trajectory-units");
  if (count < most) {
    journal.note("samples_beyond_matrix", most - count);
    for (Index channel = 1; channel < channels; ++channel) {
      std::memmove(samples.data() + channel * count, samples.data() + channel * most, count * sizeof(Complex));
    }
  }
  return {std::make_shared<Sampling>(Sampling{shape, std::move(points), std::move(times)}), channels,
          std::move(samples), 1};
}

}  // namespace mrirecon
