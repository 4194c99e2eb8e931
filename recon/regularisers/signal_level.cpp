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

/// Where the samples peak, in cycles, if that is clearly off the centre.
Triple<double> displaced_echo(const Sampling& sampling, const std::vector<float>& powers) {
  const Triple<double> k = sampling.cycles(std::ranges::max_element(powers) - powers.begin());
  return std::hypot(k.x, k.y, k.z) > 3 ? k : Triple<double>{};
}

void add_samples(const Frame& frame, const std::vector<float>& weights, const WeightedSums& empty, WeightedSums& all) {
  const std::vector<float> own = frame.whole ? std::vector<float>() : power_over_channels(frame);
  const std::vector<float>& powers = frame.whole ? frame.whole->powers : own;
  const Triple<double> echo = displaced_echo(*frame.sampling, powers);
  const Index size = frame.size();
  // Some 30,000 samples give the spectrum's amplitude to a percent.
  const Index stride = size / 32768 | 1;
  std::vector<WeightedSums> parts(std::min<Index>(ceil_div(size, 4096), 64), empty);
  in_parallel(std::ssize(parts), [&](Index number) {
    WeightedSums sums = empty;
    const Index first = size * number / std::ssize(parts);
    const Index end = size * (number + 1) / std::ssize(parts);
    for (Index i = first; i < end; ++i) {
      const double weight = weights[i];
      sums.data += weight * powers[i];
      sums.weights += weight;
      sums.squares += weight * weight;
    }
    for (Index i = ceil_div(first, stride) * stride; i < end; i += stride)
      sums.spectrum.add(*frame.sampling, i, powers[i], weights[i], echo);
    parts[number] = sums;
  });
  for (const WeightedSums& part : parts) {
    all.spectrum += part.spectrum;
    all.data += part.data;
    all.weights += part.weights;
    all.squares += part.squares;
  }
}

}  // namespace

std::vector<SignalLevel> measure_signal(const Batch& batch, FourierPlanner& planner,
                                        const Triple<float>& axis_weights) {
  std::vector<SignalLevel> levels;
  const WeightedSums empty{PowerSpectrum(axis_weights)};
  for (const Frame& frame : batch.frames) {
    WeightedSums all = empty;
    for (const Frame& part : frame.parts()) add_samples(part, planner.transform_of(part)->weights(), empty, all);
    const double variance = noise_variance_of(batch, frame.parts().front());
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
