#include "recon/scan/projection.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace mrirecon {

double object_reach(const Acquisition& readout, std::span<const double> k) {
  constexpr Index most_samples = 64;
  const Index centre = std::ranges::lower_bound(k, 0.0) - k.begin();
  const Index half = std::min({most_samples, centre, std::ssize(k) - 1 - centre});
  if (half < 6) return 0;
  const double edge = std::min(-k[centre - half], k[centre + half]);
  double widest_step = 0;
  for (Index i = centre - half; i < centre + half; ++i) widest_step = std::max(widest_step, k[i + 1] - k[i]);
  if (!(edge > 0 && widest_step > 0 && std::isfinite(edge + widest_step))) return 0;

  // The projection is taken at its own resolution, over all that the widest step resolves.
  const double bin = 1 / (2 * edge);
  const auto bins = static_cast<Index>(edge / widest_step);
  const AcquisitionHeader& header = readout.header;
  std::vector<double> powers;
  std::vector<Complex> waves(2 * half - 1);
  for (Index b = -bins; b <= bins; ++b) {
    for (Index w = 0, i = centre - half + 1; w < std::ssize(waves); ++w, ++i) {
      const double taper = std::pow(std::cos(std::numbers::pi / 2 * std::min(std::abs(k[i]) / edge, 1.0)), 3);
      waves[w] = phasor(k[i] * bin * static_cast<double>(b)) * static_cast<float>(taper * (k[i + 1] - k[i - 1]) * bin);
    }
    double& sum = powers.emplace_back();
    for (Index channel = 0; channel < header.channels; ++channel) {
      const Complex* first = readout.samples.data() + channel * header.samples + header.discard_pre + centre - half + 1;
      const Complex value = std::inner_product(waves.begin(), waves.end(), first, Complex{0, 0});
      sum += double{value.re} * value.re + double{value.im} * value.im;
    }
  }

  std::vector<double> sorted = powers;
  std::ranges::sort(sorted);
  // Tissue has over 4% of the greatest amplitude, and stands well clear of the emptiest twentieth.
  const double least = std::max(0.0016 * sorted.back(), (header.channels > 3 ? 20 : 400) * sorted[sorted.size() / 20]);
  // The taper blurs an edge by this many bins.
  constexpr Index blur = 2;
  Index reach = 0;
  for (Index b = -bins; b <= bins; ++b) reach = powers[b + bins] > least ? std::max(reach, std::abs(b) - blur) : reach;
  return bin * static_cast<double>(reach);
}

}  // namespace mrirecon
