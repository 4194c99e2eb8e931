#include <algorithm>
#include <cstring>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"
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

/// Where a readout's samples go if all those before it are kept, and how many of its own are.
struct Stretch {
  Index first;
  Index count;
};

/// Moves the stretches of an array together.
template <class T>
void close_up(const std::vector<Stretch>& stretches, const T* from, T* to) {
  for (const Stretch& stretch : stretches) {
    std::memmove(to, from + stretch.first, stretch.count * sizeof(T));
    to += stretch.count;
  }
}

struct Scratch {
  FrameReader::Scratch reading;
  std::vector<Index> kept;
};

}  // namespace

Frame gather_trajectory(Device& host, FrameReader& reader, bool timed, Journal& journal,
                        std::span<const LinePhase> phases) {
  const ScanSource& source = reader.source;
  const ScanLayout& layout = reader.layout;
  const Readouts& readouts = reader.readouts;
  const Shape& shape = layout.solved;
  const Index channels = layout.roles.channels;
  const int stored_axes = layout.trajectory_scale.z != 0 ? 3 : 2;
  std::vector<Stretch> stretches;
  Index most = 0;
  for (const Index i : readouts) {
    if (source.index[i].trajectory_columns < stored_axes) throw Error("acquisition {} lacks its trajectory", i);
    stretches.push_back({most, 0});
    most += source.index[i].kept_samples();
  }

  Buffer<Complex> samples(host, channels * most);
  Trajectory points = large_vector<KPoint>(most);
  std::vector<float> times = large_vector<float>(timed ? most : 0);
  std::vector<ReadoutPath> paths(timed ? readouts.size() : 0);
  in_parallel<Scratch>(std::ssize(readouts), [&](Scratch& scratch, Index r) {
    const Acquisition readout = reader.fetch(readouts[r], scratch.reading);
    const AcquisitionHeader& header = source.index[readouts[r]];
    const Index first = stretches[r].first;
    const Index end = header.samples - header.discard_post;
    const auto stored = [&](Index i) { return layout.position(readout, i); };
    const auto found = layout.delays.find(header.counters.slice);
    const GradientDelays delays = found == layout.delays.end() ? GradientDelays{} : found->second;
    Vector shift = delays.shift(stored(header.discard_pre), stored(end - 1), layout.grid.voxel_mm);
    // A phase that rises along the profile is a shift in k-space.
    if (!phases.empty()) shift.x += phases[r].slope;
    std::vector<Index>& kept = scratch.kept;
    kept.clear();
    for (Index i = header.discard_pre; i < end; ++i) {
      const Vector k = delays.late_samples == 0 ? step(stored(i), 1, shift)
                                                : place_between(stored, static_cast<double>(i) - delays.late_samples,
                                                                header.discard_pre, end);
      if (!std::isfinite(k.x + k.y + k.z)) throw Error("the trajectory holds coordinates that are not finite");
      // Trajectories often pass the edge slightly. Further out, a sample would fold onto one that means something else.
      if (std::max({std::abs(k.x), std::abs(k.y), std::abs(k.z)}) > 0.51) continue;
      points[first + kept.size()] = {static_cast<float>(k.x), static_cast<float>(k.y), static_cast<float>(k.z)};
      kept.push_back(i);
    }
    stretches[r].count = std::ssize(kept);
    if (timed) {
      paths[r] = path_of(header, shape, stored);
      std::ranges::transform(kept, times.begin() + first, [&](Index i) {
        return static_cast<float>(dwell_seconds(header) * static_cast<double>(i));
      });
    }
    const double turns = (phases.empty() ? 0 : phases[r].offset) -
                         delays.turns(stored(header.discard_pre), stored(end - 1), layout.grid.voxel_mm);
    const Complex turn = phasor(turns);
    for (Index channel = 0; channel < channels; ++channel) {
      const Complex* from = readout.samples.data() + channel * header.samples;
      std::ranges::transform(kept, samples.data() + channel * most + first, [from](Index i) { return from[i]; });
      for (Complex& value : std::span(samples.data() + channel * most + first, turns == 0 ? 0 : kept.size()))
        value = value * turn;
    }
  });

  const std::vector<double> starts = start_times(source.header, layout, paths);
  for (std::size_t r = 0; r < starts.size(); ++r) {
    for (float& time : std::span(times).subspan(stretches[r].first, stretches[r].count))
      time += static_cast<float>(starts[r]);
  }
  Index count = 0;
  for (const Stretch& stretch : stretches) count += stretch.count;
  if (count == 0) throw Error("the whole trajectory lies outside the matrix; check --trajectory-units");
  if (count < most) {
    journal.note("samples_beyond_matrix", most - count);
    for (Index channel = 0; channel < channels; ++channel)
      close_up(stretches, samples.data() + channel * most, samples.data() + channel * count);
    close_up(stretches, points.data(), points.data());
    points.resize(count);
    if (timed) close_up(stretches, times.data(), times.data());
    times.resize(timed ? count : 0);
  }
  const auto sampling = std::make_shared<Sampling>(Sampling{shape, std::move(points), std::move(times)});
  for (std::size_t r = 0; layout.pools_contrasts && r < readouts.size(); ++r)
    sampling->contrasts.insert(sampling->contrasts.end(), stretches[r].count,
                               source.index[readouts[r]].counters.contrast);
  return {sampling, channels, std::move(samples), 1};
}

}  // namespace mrirecon
