#pragma once

#include <algorithm>

#include "support/reference.hpp"
#include "support/scans.hpp"

/// Ways to disturb a simulated scan, and to look at what the reconstruction made of that.
namespace mrirecon::test {

inline double error_against_truth(const Simulation& simulation, const Options& options = {}) {
  return magnitude_error(run(*simulation.scan, options).frame(0), simulation.truth.values);
}

template <class Value>
Value noted(const Result& result, const std::string& name) {
  return std::get<Value>(result.journal.choices.at(name));
}

/// Appends a copy of the first `count` readouts, and calls `change(header, samples)` for each.
template <class Change>
void repeat_readouts(MemorySource& scan, std::size_t count, const Change& change) {
  for (std::size_t i = 0; i < count; ++i) {
    scan.append(AcquisitionHeader(scan.index[i]), scan.trajectories[i], scan.samples[i]);
    change(scan.index.back(), scan.samples.back());
  }
}

inline void multiply_samples(std::vector<Complex>& samples, Complex factor) {
  for (Complex& value : samples) value = value * factor;
}

/// Adds noise whose parts have this deviation, relative to the scan's greatest sample.
inline void add_noise(MemorySource& scan, double deviation, unsigned seed) {
  float greatest = 0;
  for (const auto& samples : scan.samples) {
    for (const Complex value : samples) greatest = std::max(greatest, std::sqrt(power(value)));
  }
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal(0, static_cast<float>(deviation) * greatest);
  for (auto& samples : scan.samples) {
    for (Complex& value : samples) value += Complex{normal(engine), normal(engine)};
  }
}

/// Samples the simulation's truth again along the lines of a Cartesian scan, by the direct sum.
inline std::vector<Complex> sample_line(const Simulation& simulation, const AcquisitionHeader& readout) {
  const Shape& shape = simulation.truth.shape;
  const auto cycles = [](Index k, Index extent) { return static_cast<float>(k) / static_cast<float>(extent); };
  std::vector<KPoint> points(readout.samples);
  for (Index i = 0; i < readout.samples; ++i)
    points[i] = {cycles(i - readout.centre_sample, 2 * shape.x), cycles(readout.counters.line - shape.y / 2, shape.y),
                 0};
  return sample(simulation, points);
}

/// The mean magnitude of an image over that of the truth, in the voxels that pass a test.
inline double brightness(std::span<const Complex> image, std::span<const Complex> truth,
                         const std::function<bool(Index)>& counts) {
  double seen = 0;
  double expected = 0;
  for (Index i = 0; i < std::ssize(truth); ++i) {
    seen += counts(i) ? std::sqrt(power(image[i])) : 0;
    expected += counts(i) ? std::sqrt(power(truth[i])) : 0;
  }
  return seen / expected;
}

}  // namespace mrirecon::test
