#include "recon/regularisers/signal_level.hpp"

#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "recon/assembly/channels.hpp"
#include "recon/regularisers/power_spectrum.hpp"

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

struct WeightedSums {
  PowerSpectrum spectrum;
  /// Of the samples' powers times their weights, of the weights, and of their squares.
  double data = 0;
  double weights = 0;
  double squares = 0;
};

void add_samples(const Frame& frame, const std::vector<float>& weights, const WeightedSums& empty, WeightedSums& all) {
  constexpr Index block = 1024;
  constexpr Index most_parts = 64;
  const Index size = frame.size();
  // Some 30,000 samples give the spectrum's amplitude to a percent.
  const Index stride = size / 32768 | 1;
  const Index blocks = ceil_div(size, block);
  std::vector<WeightedSums> parts(std::min(ceil_div(blocks, 4), most_parts), empty);
  in_parallel(std::ssize(parts), [&](Index number) {
    WeightedSums sums = empty;
    for (Index first = number * block; first < size; first += std::ssize(parts) * block) {
      const Index count = std::min(block, size - first);
      float powers[block] = {};
      if (frame.whole) std::copy_n(frame.whole->powers.begin() + first, count, powers);
      for (Index channel = 0; !frame.whole && channel < frame.channels; ++channel) {
        const Complex* samples = frame.samples.data() + channel * size + first;
        for (Index i = 0; i < count; ++i) powers[i] += power(samples[i]);
      }
      for (Index i = 0; i < count; ++i) {
        const double weight = weights[first + i];
        sums.data += weight * powers[i];
        sums.weights += weight;
        sums.squares += weight * weight;
      }
      for (Index i = (stride - first % stride) % stride; i < count; i += stride)
        sums.spectrum.add(*frame.sampling, first + i, powers[i], weights[first + i]);
    }
    parts[number] = sums;
  });
  for (const WeightedSums& part : parts)
    all = {all.spectrum += part.spectrum, all.data + part.data, all.weights + part.weights, all.squares + part.squares};
}

}  // namespace

std::vector<SignalLevel> measure_signal(const Batch& batch, FourierPlanner& planner,
                                        const Triple<float>& axis_weights) {
  std::vector<SignalLevel> levels;
  const WeightedSums empty{PowerSpectrum(axis_weights)};
  for (const Frame& frame : batch.frames) {
    WeightedSums all = empty;
    for (const Frame& part : frame.parts()) add_samples(part, planner.transform_of(part)->weights(), empty, all);
    const Frame& first = frame.parts().front();
    const double variance =
        batch.noise_variance ? *batch.noise_variance * first.noise_gain : estimate_noise_variance(first);
    const double noise = variance * all.weights * static_cast<double>(frame.all_channels());
    const double signal = std::max(all.data - noise, 0.05 * all.data);
    const double voxel_noise = variance * all.squares / all.weights;
    const double samples_each = all.weights / frame.repeats() / static_cast<double>(batch.slices);
    levels.push_back({all.data, noise,
                      signal > 0 ? voxel_noise * static_cast<double>(batch.frame_voxels()) / signal : 0,
                      batch.slices > 1 || lacks_centre(*frame.sampling) ? std::optional(samples_each) : std::nullopt,
                      voxel_noise, central_gap(*frame.sampling),
                      all.spectrum.amplitude(variance * static_cast<double>(frame.all_channels())) * frame.repeats() /
                          static_cast<double>(batch.frame_voxels())});
  }
  return levels;
}

}  // namespace mrirecon
