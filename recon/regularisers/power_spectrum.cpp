#include "recon/regularisers/power_spectrum.hpp"

#include <algorithm>

namespace mrirecon {

void PowerSpectrum::add(const Sampling& sampling, Index sample, double power, double weight,
                        const Triple<double>& echo) {
  const Triple<double> k = sampling.cycles(sample);
  float laplacian = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto angle =
        static_cast<float>(std::numbers::pi * (k[axis] - echo[axis]) / static_cast<double>(sampling.shape[axis]));
    const float sine = std::sin(angle);
    laplacian += 4 * axis_weights_[axis] * sine * sine;
  }
  // L is at most 12. The innermost shells are left out, since they show the object's outline and not its detail.
  const auto number = static_cast<std::size_t>(16 * std::sqrt(laplacian));
  if (number < 2) return;
  Shell& shell = shells_[number];
  shell.weight += weight;
  shell.roughness += weight * laplacian * (1 + laplacian);
  shell.power += weight * power;
}

PowerSpectrum& PowerSpectrum::operator+=(const PowerSpectrum& other) {
  for (std::size_t i = 0; i < shells_.size(); ++i) {
    shells_[i].weight += other.shells_[i].weight;
    shells_[i].roughness += other.shells_[i].roughness;
    shells_[i].power += other.shells_[i].power;
  }
  return *this;
}

double PowerSpectrum::amplitude(double noise) const {
  double high = 0;
  for (const Shell& shell : shells_) {
    if (shell.weight > 0) high = std::max(high, shell.power * shell.roughness / (shell.weight * shell.weight));
  }
  // The likelihood's slope changes its sign at the answer, which bisection finds.
  double low = 1e-8 * high;
  for (int step = 0; high > 0 && step < 24; ++step) {
    const double middle = std::sqrt(low * high);
    double slope = 0;
    for (const Shell& shell : shells_) {
      if (shell.weight == 0) continue;
      const double signal = middle * shell.weight / shell.roughness;
      const double expected = noise + signal;
      slope += signal / expected * (shell.power / expected - shell.weight);
    }
    (slope > 0 ? low : high) = middle;
  }
  return high;
}

}  // namespace mrirecon
