#include "recon/assembly/spikes.hpp"

#include <algorithm>

#include "primitives/core/simd.hpp"

namespace mrirecon {
namespace {

/// In power. Noise in one channel passes this over eight neighbours in under one of 10^7 samples.
constexpr float over_own_readout = 25;
constexpr float over_other_readouts = 16;
/// How far along a readout a peak of the object can move from one readout to the next.
constexpr Index wander = 3;

/// The greatest power of a readout within `reach` samples of one.
float power_near(std::span<const float> powers, Index sample, Index reach) {
  float most = 0;
  for (Index i = std::max<Index>(sample - reach, 0); i <= std::min(sample + reach, std::ssize(powers) - 1); ++i)
    most = std::max(most, powers[i]);
  return most;
}

/// The four nearest other lines, and the one that is nearest to the opposite side of k-space.
Readouts lines_beside(const AcquisitionHeader& header, const ScanSource& source, const ScanLayout& layout,
                      Readouts others) {
  const LinePlacement& placement = layout.placement_of(header);
  const auto distance_from = [&](Index side) {
    return [&, side](Index i) {
      const Counters& c = source.index[i].counters;
      return std::abs(placement.ky(c) - side * placement.ky(header.counters)) +
             std::abs(placement.kz(c) - side * placement.kz(header.counters));
    };
  };
  std::erase_if(others, [&](Index i) { return distance_from(1)(i) == 0; });
  if (others.empty()) return others;
  const Index opposite = std::ranges::min(others, {}, distance_from(-1));
  const Index count = std::min<Index>(4, std::ssize(others));
  std::ranges::partial_sort(others, others.begin() + count, {}, distance_from(1));
  others.resize(count);
  others.push_back(opposite);
  return others;
}

Readouts readouts_beside(Index number, const Readouts& frame) {
  const auto own = std::ranges::find(frame, number);
  Readouts others;
  if (own != frame.begin()) others.push_back(own[-1]);
  if (frame.end() - own > 1) others.push_back(own[1]);
  return others;
}

bool is_central(Index sample, const Acquisition& readout, const ScanLayout& layout) {
  const AcquisitionHeader& header = readout.header;
  if (layout.cartesian) return layout.lines_from_centre(header) <= 2 && std::abs(sample - header.echo_sample()) <= 4;
  Vector cycles = layout.position(readout, sample);
  for (int axis = 0; axis < 3; ++axis) cycles[axis] *= static_cast<double>(layout.solved[axis]);
  return distance(cycles, {}) < 3;
}

}  // namespace

bool sample_powers(const Acquisition& readout, std::vector<float>& powers) {
  const AcquisitionHeader& header = readout.header;
  const Index count = std::max<Index>(header.kept_samples(), 0);
  powers.assign(2 * count, 0);
  float* squares = powers.data();
  simd::dispatch([&]<int Lanes>() {
    for (Index channel = 0; count > 0 && channel < header.channels; ++channel) {
      const auto* parts =
          reinterpret_cast<const float*>(readout.samples.data() + channel * header.samples + header.discard_pre);
#pragma omp simd
      for (Index i = 0; i < 2 * count; ++i) squares[i] += parts[i] * parts[i];
    }
  });
  int faults = 0;
  for (Index i = 0; i < count; ++i) {
    squares[i] = squares[2 * i] + squares[2 * i + 1];
    faults |= squares[i] <= std::numeric_limits<float>::max() ? 0 : 1;
  }
  powers.resize(count);
  return faults == 0;
}

std::vector<Spike> find_peaks(std::span<const float> powers, Index first_sample, Index widest) {
  constexpr Index beside = 4;
  const Index count = std::ssize(powers);
  std::vector<Spike> peaks;
  for (Index i = 0; count >= 4 * beside && i < count; ++i) {
    const float low = powers[i] / over_own_readout;
    if ((i + widest < count && powers[i + widest] >= low) || (i >= widest && powers[i - widest] >= low)) continue;
    Index first = std::max<Index>(i - widest + 1, 0);
    Index end = std::min(i + widest, count);
    while (powers[first] < low) ++first;
    while (powers[end - 1] < low) --end;
    if (end - first > widest || std::max_element(&powers[first], powers.data() + end) != &powers[i]) continue;
    float surround = 0;
    for (Index j = std::max<Index>(first - beside, 0); j < std::min(end + beside, count); ++j)
      surround = j < first || j >= end ? std::max(surround, powers[j]) : surround;
    if (surround > 0 && surround < low)
      peaks.push_back({first_sample + first, first_sample + end, powers[i], surround});
  }
  return peaks;
}

bool belongs_to_object(const Spike& peak, const Acquisition& readout, Index number, ScanSource& source,
                       const ScanLayout& layout, const Readouts& frame) {
  const Index sample = (peak.first + peak.end) / 2;
  if (is_central(sample, readout, layout)) return true;
  const Readouts others =
      layout.cartesian ? lines_beside(readout.header, source, layout, frame) : readouts_beside(number, frame);
  if (layout.cartesian && others.empty()) return true;

  ReadoutBuffer buffer;
  std::vector<float> powers;
  for (const Index i : others) {
    const Acquisition other = source.fetch(i, buffer);
    sample_powers(other, powers);
    // A line that runs the other way, or lies opposite, has the peak on the other side of its echo.
    const bool is_parallel = layout.cartesian && !layout.epi && i != others.back() &&
                             other.header.has_any(Flag::reversed) == readout.header.has_any(Flag::reversed);
    for (const Index side : {1, -1}) {
      if (side < 0 && is_parallel) continue;
      const Index there =
          other.header.echo_sample() + side * (sample - readout.header.echo_sample()) - other.header.discard_pre;
      if (over_other_readouts * power_near(powers, there, wander) > peak.power) return true;
    }
  }
  if (!layout.cartesian) return false;
  // Where the centre holds no echo, the peak may be all the signal that there is.
  const Index central = std::ranges::min(frame, {}, [&](Index i) { return layout.lines_from_centre(source.index[i]); });
  sample_powers(source.fetch(central, buffer), powers);
  return !(power_near(powers, 0, std::ssize(powers)) > 10 * peak.surround);
}

void bridge(const Spike& spike, const AcquisitionHeader& header, std::span<Complex> samples) {
  const Index before = spike.first > header.discard_pre ? spike.first - 1 : spike.end;
  const Index after = spike.end < header.samples - header.discard_post ? spike.end : before;
  for (Index channel = 0; channel < header.channels; ++channel) {
    Complex* row = samples.data() + channel * header.samples;
    for (Index i = spike.first; i < spike.end; ++i) {
      const float part = static_cast<float>(i - spike.first + 1) / static_cast<float>(spike.end - spike.first + 1);
      row[i] = row[before] * (1 - part) + row[after] * part;
    }
  }
}

}  // namespace mrirecon
