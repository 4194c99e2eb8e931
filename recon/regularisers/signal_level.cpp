#include "recon/regularisers/signal_level.hpp"

#include <algorithm>

#include "recon/assembly/channels.hpp"

namespace mrirecon {
namespace {

float central_gap(const Sampling& sampling) {
  if (sampling.cartesian() != nullptr) return 0;
  const Shape& shape = sampling.shape;
  float gap = INFINITY;
  for (auto k = sampling.trajectory().begin(); k != sampling.trajectory().end() && gap >= 0.9F; ++k) {
    gap = std::min(gap, std::hypot(k->x * static_cast<float>(shape.x), k->y * static_cast<float>(shape.y),
                                   k->z * static_cast<float>(shape.z)));
  }
  return gap >= 0.9F ? gap : 0;
}

bool lacks_centre(const Sampling& sampling) {
  if (sampling.cartesian() == nullptr) return false;
  const Shape filled = sampling.line_set().full_box(0, 0, 4).size;
  return filled.y < std::min<Index>(sampling.shape.y, 4) || filled.z < std::min<Index>(sampling.shape.z, 4);
}

/// Of the samples' powers times their weights, of the weights, and of their squares.
struct WeightedSums {
  double data = 0;
  double weights = 0;
  double squares = 0;
};

WeightedSums weighted_sums(const Frame& frame, const std::vector<float>& weights) {
  const Index size = frame.size();
  double data = 0;
  double sum = 0;
  double squares = 0;
  constexpr Index block = 1024;
#pragma omp parallel for reduction(+ : data, sum, squares)
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    float powers[block] = {};
    for (Index channel = 0; channel < frame.channels; ++channel) {
      const Complex* samples = frame.samples.data() + channel * size + first;
      for (Index i = 0; i < count; ++i) powers[i] += power(samples[i]);
    }
    for (Index i = 0; i < count; ++i) {
      const double weight = weights[first + i];
      data += weight * powers[i];
      sum += weight;
      squares += weight * weight;
    }
  }
  return {data, sum, squares};
}

}  // namespace

std::vector<SignalLevel> measure_signal(const Batch& batch, FourierPlanner& planner) {
  std::vector<SignalLevel> levels;
  for (const Frame& frame : batch.frames) {
    WeightedSums all;
    for (const Frame& part : frame.parts()) {
      const WeightedSums own = weighted_sums(part, planner.transform_of(part)->weights());
      all = {all.data + own.data, all.weights + own.weights, all.squares + own.squares};
    }
    const Frame& first = frame.parts().front();
    const double variance =
        batch.noise_variance ? *batch.noise_variance * first.noise_gain : estimate_noise_variance(first);
    const double noise = variance * all.weights * static_cast<double>(frame.channels);
    const double signal = std::max(all.data - noise, 0.05 * all.data);
    const double voxel_noise = variance * all.squares / all.weights;
    const double samples_each = all.weights / frame.repeats() / static_cast<double>(batch.slices);
    levels.push_back({all.data, noise,
                      signal > 0 ? voxel_noise * static_cast<double>(batch.frame_voxels()) / signal : 0,
                      batch.slices > 1 || lacks_centre(*frame.sampling) ? std::optional(samples_each) : std::nullopt,
                      voxel_noise, central_gap(*frame.sampling)});
  }
  return levels;
}

}  // namespace mrirecon
