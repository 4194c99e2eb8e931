#include "recon/calibration/pooled_centre.hpp"

#include <algorithm>
#include <map>

#include "primitives/core/error.hpp"
#include "primitives/core/parallel.hpp"
#include "recon/calibration/usual_curve.hpp"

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

/// The first sample of each copy of each line.
using Copies = std::map<std::int32_t, std::vector<Index>>;

/// The weight of each copy in its line, if the lines are to show one image although their contrasts differ.
std::vector<Complex> weights_of_copies(const Frame& pooled, const Copies& copies, const Curves& basis) {
  constexpr double learning_reach = 12;
  const Sampling& all = *pooled.sampling;
  UsualCurve usual(basis);
  for (const auto& line : copies) {
    const auto k = all.cycles(line.second.front());
    if (std::hypot(k.y, k.z) <= learning_reach) usual.observe(pooled, line.second, all.shape.x);
  }
  usual.learn();
  std::vector<Complex> weights(all.size() / all.shape.x);
  for (const auto& line : copies) {
    const std::vector<Complex> own = usual.weights(all, line.second);
    for (std::size_t i = 0; i < own.size(); ++i) weights[line.second[i] / all.shape.x] = own[i];
  }
  return weights;
}

Frame centre_of_lines(Device& host, const Frame& pooled, const Curves& basis) {
  const Sampling& all = *pooled.sampling;
  const Index width = all.shape.x;
  const std::optional<std::uint16_t> alone = contrast_with_centre(all);
  Copies copies;
  for (Index first = 0; first < all.size(); first += width) {
    if (all.contrasts[first] == alone.value_or(all.contrasts[first]))
      copies[all.cartesian()->lines[first / width]].push_back(first);
  }
  const std::vector<Complex> weights =
      alone || basis.values.empty() ? std::vector<Complex>() : weights_of_copies(pooled, copies, basis);
  Sampling sampling{all.shape, CartesianSampling{}};
  auto& pattern = std::get<CartesianSampling>(sampling.pattern);
  const Index size = std::ssize(copies) * width;
  Buffer<Complex> samples(host, pooled.channels * size);
  samples.zero();
  for (const auto& line : copies) {
    for (const Index first : line.second) {
      const Complex weight =
          weights.empty() ? Complex{1 / static_cast<float>(line.second.size()), 0} : weights[first / width];
      for (Index i = 0; i < pooled.channels * width; ++i) {
        samples.data()[i / width * size + std::ssize(pattern.acquired) + i % width] +=
            pooled.samples.data()[i / width * all.size() + first + i % width] * weight;
      }
    }
    const Index first = line.second.front();
    pattern.lines.push_back(line.first);
    std::copy_n(all.cartesian()->acquired.begin() + first, width, std::back_inserter(pattern.acquired));
    if (!all.times_s.empty()) std::copy_n(all.times_s.begin() + first, width, std::back_inserter(sampling.times_s));
  }
  return {std::make_shared<Sampling>(std::move(sampling)), pooled.channels, std::move(samples)};
}

/// The curve that the samples nearest to the centre of k-space follow.
std::vector<Complex> curve_at_centre(const Frame& pooled, std::span<const Index> central, const Curves& basis) {
  const auto radius = [&](Index i) {
    const auto k = pooled.sampling->cycles(i);
    return std::hypot(k.x, k.y, k.z);
  };
  // With gradient delays, no two spokes meet exactly.
  const double reach = radius(std::ranges::min(central, {}, radius)) + 0.5;
  std::vector<Index> nearest;
  std::ranges::copy_if(central, std::back_inserter(nearest), [&](Index i) { return radius(i) <= reach; });
  UsualCurve usual(basis);
  usual.observe(pooled, nearest, 1);
  usual.learn();
  return usual.curve();
}

}  // namespace

Frame centre_of_pool(Device& host, const Frame& pooled, const Curves& basis) {
  const Sampling& all = *pooled.sampling;
  if (all.is_cartesian()) return centre_of_lines(host, pooled, basis);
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
  const std::vector<Complex> curve =
      basis.values.empty() ? std::vector<Complex>() : curve_at_centre(pooled, central, basis);
  Buffer<Complex> samples(host, pooled.channels * std::ssize(central));
  in_parallel(pooled.channels, [&](Index channel) {
    std::ranges::transform(central, samples.data() + channel * std::ssize(central), [&](Index i) {
      const Complex sample = pooled.samples.data()[channel * all.size() + i];
      return curve.empty() ? sample : times_conj(sample, curve[all.contrasts[i]]);
    });
  });
  return {std::make_shared<Sampling>(std::move(sampling)), pooled.channels, std::move(samples)};
}

}  // namespace mrirecon
