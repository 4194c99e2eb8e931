#include "recon/calibration/pooled_centre.hpp"

#include <algorithm>
#include <map>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"

namespace mrirecon {
namespace {

/// In cycles per field of view. A calibration block lies within this, wherever its echo is.
constexpr double pooled_reach = 24;

std::optional<std::uint16_t> contrast_with_centre(const Sampling& sampling) {
  constexpr Index enough = 12;
  std::map<std::uint16_t, std::vector<Index>> lines;
  for (Index first = 0; first < sampling.size(); first += sampling.shape.x)
    lines[sampling.contrasts[first]].push_back(first);
  for (const auto& contrast : lines) {
    LineSet set(sampling.shape);
    for (const Index first : contrast.second)
      set.add(std::llround(sampling.cycles(first).y), std::llround(sampling.cycles(first).z));
    const Shape size = set.full_box(0, 0, enough).size;
    if (size.y >= std::min(enough, sampling.shape.y) && size.z >= std::min(enough, sampling.shape.z))
      return contrast.first;
  }
  return std::nullopt;
}

Frame centre_of_lines(Device& host, const Frame& pooled, std::span<const Complex> curve) {
  const Sampling& all = *pooled.sampling;
  const Index width = all.shape.x;
  const std::optional<std::uint16_t> alone = contrast_with_centre(all);
  const auto weight_of = [&](Index first) {
    return alone ? Complex{all.contrasts[first] == *alone ? 1.0F : 0.0F, 0} : curve[all.contrasts[first]];
  };
  std::map<std::int32_t, std::vector<Index>> copies;
  for (Index first = 0; first < all.size(); first += width) {
    if (power(weight_of(first)) > 0) copies[all.cartesian()->lines[first / width]].push_back(first);
  }
  Sampling sampling{all.shape, CartesianSampling{}};
  auto& pattern = std::get<CartesianSampling>(sampling.pattern);
  const Index size = std::ssize(copies) * width;
  Buffer<Complex> samples(host, pooled.channels * size);
  samples.zero();
  for (const auto& line : copies) {
    float total = 0;
    for (const Index first : line.second) total += power(weight_of(first));
    for (const Index first : line.second) {
      for (Index i = 0; i < pooled.channels * width; ++i) {
        samples.data()[i / width * size + std::ssize(pattern.acquired) + i % width] +=
            times_conj(pooled.samples.data()[i / width * all.size() + first + i % width], weight_of(first)) *
            (1 / total);
      }
    }
    const Index first = line.second.front();
    pattern.lines.push_back(line.first);
    std::copy_n(all.cartesian()->acquired.begin() + first, width, std::back_inserter(pattern.acquired));
    if (!all.times_s.empty()) std::copy_n(all.times_s.begin() + first, width, std::back_inserter(sampling.times_s));
  }
  return {std::make_shared<Sampling>(std::move(sampling)), pooled.channels, std::move(samples)};
}

}  // namespace

Frame centre_of_pool(Device& host, const Frame& pooled, std::span<const Complex> curve) {
  const Sampling& all = *pooled.sampling;
  if (all.is_cartesian()) return centre_of_lines(host, pooled, curve);
  std::vector<Index> central;
  Sampling sampling{all.shape, Trajectory{}};
  for (Index i = 0; i < all.size(); ++i) {
    const KPoint k = all.trajectory()[i];
    const auto is_near = [&](int axis) {
      return std::abs(k[axis]) * static_cast<double>(all.shape[axis]) <= pooled_reach;
    };
    if (!is_near(0) || !is_near(1) || !is_near(2)) continue;
    central.push_back(i);
    std::get<Trajectory>(sampling.pattern).push_back(k);
    if (!all.times_s.empty()) sampling.times_s.push_back(all.times_s[i]);
  }
  if (central.empty())
    throw Error("the trajectory misses the centre of k-space, from which the coil maps come; give --coil-maps");
  Buffer<Complex> samples(host, pooled.channels * std::ssize(central));
  in_parallel(pooled.channels, [&](Index channel) {
    std::ranges::transform(central, samples.data() + channel * std::ssize(central), [&](Index i) {
      return times_conj(pooled.samples.data()[channel * all.size() + i], curve[all.contrasts[i]]);
    });
  });
  return {std::make_shared<Sampling>(std::move(sampling)), pooled.channels, std::move(samples)};
}

}  // namespace mrirecon
