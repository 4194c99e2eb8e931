#include "recon/calibration/map_phase.hpp"

#include <algorithm>
#include <queue>

#include "recon/base/volume.hpp"
#include "recon/calibration/espirit_bodies.hpp"

namespace mrirecon {
namespace {

Complex unit_of(Complex value) { return power(value) > 1e-30F ? value * (1 / std::sqrt(power(value))) : Complex{1, 0}; }

struct Link {
  Index neighbour;
  /// The overlap of the two maps, times how far both can be trusted.
  Complex overlap;
};

Index middle_of_object(std::span<const float> trust, const Shape& grid) {
  Vector moment{};
  double total = 0;
  for (Index voxel = 0; voxel < voxels(grid); ++voxel) {
    for (int axis = 0; axis < 3; ++axis)
      moment[axis] += trust[voxel] * static_cast<double>(position_in(grid, voxel)[axis]);
    total += trust[voxel];
  }
  return flat_index(grid, std::llround(moment.x / total), std::llround(moment.y / total),
                    std::llround(moment.z / total));
}

/// The voxels from the middle outward. A step through air counts as a long one, so that each part of the object is
/// entered at one place.
std::vector<Index> outward_order(std::span<const float> trust, const Shape& grid) {
  using Reached = std::pair<float, Index>;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> front;
  std::vector<bool> is_queued(trust.size());
  std::vector<Index> order;
  front.emplace(0, middle_of_object(trust, grid));
  is_queued[front.top().second] = true;
  while (!front.empty()) {
    const Reached next = front.top();
    front.pop();
    order.push_back(next.second);
    for_each_neighbour(grid, next.second, [&](Index neighbour) {
      if (!is_queued[neighbour]) front.emplace(next.first + 1 / trust[neighbour], neighbour);
      is_queued[neighbour] = true;
    });
  }
  return order;
}

}  // namespace

std::vector<Complex> phase_reference_of(ScanSource& source, const ScanLayout& layout) {
  const Counters& first = source.index[layout.roles.imaging.front()].counters;
  Readouts image = std::ranges::find(layout.slices, first.slice, &Slice::counter)->images.begin()->second;
  const auto from_centre = [&](Index i) { return layout.lines_from_centre(source.index[i]); };
  const Index nearest = from_centre(std::ranges::min(image, {}, from_centre));
  std::erase_if(image, [&](Index i) { return from_centre(i) > nearest; });

  std::vector<Complex> reference(layout.roles.channels);
  double strongest = 0;
  source.read(spread_over(image, 128), [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    for (Index i = header.discard_pre; i < header.samples - header.discard_post; ++i) {
      const auto sample = [&](Index channel) { return readout.samples[channel * header.samples + i]; };
      double sum = 0;
      for (Index c = 0; c < header.channels; ++c) sum += std::pow(sample(c).re, 2) + std::pow(sample(c).im, 2);
      if (!(sum > strongest && std::isfinite(sum))) continue;
      strongest = sum;
      for (Index c = 0; c < header.channels; ++c)
        reference[c] = (layout.conjugate ? conj(sample(c)) : sample(c)) * static_cast<float>(1 / std::sqrt(sum));
    }
  });
  // The object's own phase is to stay in the image.
  const Complex turn = unit_of(std::ranges::max(reference, {}, [](Complex value) { return power(value); }));
  for (Complex& value : reference) value = times_conj(value, turn);
  return reference;
}

void smooth_map_phase(std::span<Complex> maps, const Shape& grid, std::span<const Complex> reference) {
  const Index size = voxels(grid);
  const Index channels = std::ssize(reference);
  std::vector<float> trust(size);
  for (Index voxel = 0; voxel < size; ++voxel)
    trust[voxel] = 0.01F + std::pow(1 - espirit::emptiness_at(maps[channels * size + voxel].re), 4.0F);
  std::vector<std::vector<Link>> links(size);
  for (Index voxel = 0; voxel < size; ++voxel) {
    for_each_neighbour(grid, voxel, [&](Index neighbour) {
      Complex overlap{0, 0};
      for (Index c = 0; c < channels; ++c) overlap += times_conj(maps[c * size + neighbour], maps[c * size + voxel]);
      links[voxel].push_back({neighbour, overlap * (trust[voxel] * trust[neighbour])});
    });
  }

  // The first sweep carries the phase outward, since a voxel that has not been reached counts as 0. The others spread
  // what disagreement is left.
  constexpr int sweeps = 60;
  const std::vector<Index> order = outward_order(trust, grid);
  std::vector<Complex> turns(size);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const Index voxel : order) {
      Complex sum{0, 0};
      for (const Link& link : links[voxel]) sum += link.overlap * turns[link.neighbour];
      turns[voxel] = unit_of(sum);
    }
  }

  Complex mean{0, 0};
  for (Index i = 0; i < channels * size; ++i)
    mean += times_conj(maps[i] * turns[i % size], reference[i / size]) * trust[i % size];
  for (Index i = 0; i < channels * size; ++i) maps[i] = times_conj(maps[i] * turns[i % size], unit_of(mean));
}

}  // namespace mrirecon
