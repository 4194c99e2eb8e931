#include "engine/exhibits.hpp"

#include <algorithm>
#include <cmath>

namespace mrirecon {
namespace {

/// Cartesian lines get a cell for each sample. A trajectory gets finer ones, so that its gaps show.
Exhibits::Pattern pattern_of(const Sampling& sampling, int across, int down) {
  constexpr Index trajectory_cells = 480;
  const Shape& shape = sampling.shape;
  const auto cells = [&](int axis) { return sampling.is_cartesian() ? shape[axis] : trajectory_cells; };
  Exhibits::Pattern pattern{across, down, cells(across), cells(down), std::vector<float>(cells(across) * cells(down))};
  for (Index sample = 0; sample < sampling.size(); ++sample) {
    if (!sampling.is_acquired(sample)) continue;
    const Triple<double> k = sampling.cycles(sample);
    const auto cell = [&](int axis) {
      const Index offset = std::llround(k[axis] * static_cast<double>(cells(axis)) / static_cast<double>(shape[axis]));
      return std::clamp<Index>(cells(axis) / 2 + offset, 0, cells(axis) - 1);
    };
    ++pattern.counts[cell(down) * pattern.width + cell(across)];
  }
  return pattern;
}

Volumes middle_planes(const CoilMaps& maps, Index channels, const Shape& shape, const Shape& matrix, Device& device) {
  constexpr Index most_channels = 32;
  const int normal = normal_axis_of(matrix);
  Volumes planes{matrix, std::min({maps.sensitivities.size() / voxels(shape), channels, most_channels}), {}};
  planes.shape[normal] = 1;
  // Only a plane across z lies in one piece.
  const Shape slab{shape.x, shape.y, normal == 2 ? 1 : shape.z};
  const Index first = flat_index(shape, 0, 0, shape.z / 2 - slab.z / 2);
  std::vector<Complex> values(voxels(slab));
  for (Index channel = 0; channel < planes.count; ++channel) {
    device.copy(values.data(), maps.sensitivities.data() + channel * voxels(shape) + first,
                values.size() * sizeof(Complex));
    std::ranges::copy(resize_about_centre(values, slab, planes.shape), std::back_inserter(planes.values));
  }
  return planes;
}

/// The inverse of a whitener is a root of the covariance.
std::vector<float> correlation_of(const ChannelMixer& whitening) {
  const ChannelMixer root = whitening.inverse();
  const Index channels = root.inputs;
  const auto covariance = [&](Index a, Index b) {
    Complex sum{0, 0};
    for (Index i = 0; i < channels; ++i)
      sum += times_conj(root.weights[a * channels + i], root.weights[b * channels + i]);
    return magnitude(sum);
  };
  std::vector<float> deviations(channels);
  for (Index a = 0; a < channels; ++a) deviations[a] = std::sqrt(covariance(a, a));
  std::vector<float> correlation;
  for (Index a = 0; a < channels; ++a) {
    for (Index b = 0; b < channels; ++b) correlation.push_back(covariance(a, b) / deviations[a] / deviations[b]);
  }
  return correlation;
}

}  // namespace

Exhibits collect_exhibits(const Batch& batch, const Calibration& known, const ChannelMixer* whitening,
                          const Shape& matrix, Device& device) {
  const Sampling& sampling = *batch.frames.front().sampling;
  Exhibits exhibits{batch.slice, {pattern_of(sampling, 0, 1)}};
  if (sampling.shape.z > 1) exhibits.sampling.push_back(pattern_of(sampling, 1, 2));
  exhibits.coil_maps = middle_planes(known.of_slice(0).maps, batch.channels, batch.shape, matrix, device);
  if (whitening != nullptr) exhibits.noise_correlation = correlation_of(*whitening);
  return exhibits;
}

}  // namespace mrirecon
