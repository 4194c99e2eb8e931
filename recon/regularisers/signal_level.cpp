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

/// `covered` is the share of the grid that is sampled.
double centre_density(const Sampling& sampling, double covered) {
  if (sampling.cartesian() == nullptr) return 1;
  const Shape filled = sampling.line_set().full_box(0, 0, 4).size;
  return filled.y < std::min<Index>(sampling.shape.y, 4) || filled.z < std::min<Index>(sampling.shape.z, 4) ? covered
                                                                                                            : 1;
}

}  // namespace

std::vector<SignalLevel> measure_signal(const Batch& batch, std::span<const std::shared_ptr<Fourier>> transforms) {
  std::vector<SignalLevel> levels;
  for (Index f = 0; f < std::ssize(transforms); ++f) {
    const Frame& frame = batch.frames[f];
    const std::vector<float>& weights = transforms[f]->weights();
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
    const double variance =
        batch.noise_variance ? *batch.noise_variance * frame.noise_gain : estimate_noise_variance(frame);
    const double noise = variance * sum * static_cast<double>(frame.channels);
    const double signal = std::max(data - noise, 0.05 * data);
    const double voxel_noise = variance * squares / sum;
    levels.push_back({data, noise, signal > 0 ? voxel_noise * static_cast<double>(voxels(batch.shape)) / signal : 0,
                      centre_density(*frame.sampling, sum), voxel_noise, central_gap(*frame.sampling)});
  }
  return levels;
}

}  // namespace mrirecon
