#include "recon/operators/segments.hpp"

#include <algorithm>

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

using Waves = Eigen::MatrixXcd;

/// [frequency][time]: exp(-2 pi i f t), times the square root of the frequency's share.
Waves waves_at(const FieldHistogram& histogram, const Eigen::VectorXd& times) {
  Waves waves(histogram.shares.size(), times.size());
  for (Index t = 0; t < times.size(); ++t) {
    const std::complex<double> turn = std::polar(1.0, -two_pi * histogram.step_hz * times[t]);
    std::complex<double> wave = std::polar(1.0, two_pi * histogram.reach_hz() * times[t]);
    for (Index f = 0; f < waves.rows(); ++f, wave *= turn) waves(f, t) = wave;
  }
  return Eigen::Map<const Eigen::VectorXd>(histogram.shares.data(), waves.rows()).cwiseSqrt().asDiagonal() * waves;
}

/// The map from waves to the weights of those at the segments' times.
Waves fit_to(const Waves& segments) { return solve_positive(segments.adjoint() * segments, segments.adjoint(), 1e-14); }

}  // namespace

FieldHistogram FieldHistogram::of_differences() const {
  const std::size_t count = shares.size();
  FieldHistogram differences{step_hz, std::vector<double>(2 * count - 1)};
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b) differences.shares[a + count - 1 - b] += shares[a] * shares[b];
  }
  return differences;
}

Segments design_segments(const FieldHistogram& histogram, double first_s, double last_s, double accuracy) {
  const double cycles = histogram.reach_hz() * (last_s - first_s);
  if (two_pi * cycles / 2 < accuracy)
    return {{(first_s + last_s) / 2}, std::vector<Complex>(5, {1, 0}), first_s - 1, 1};

  // The best L functions of time are the leading singular vectors of the waves. Time, taken as an operator on those,
  // has the eigenvalues at which they are best sampled, as Gauss's nodes are for polynomials. Those crowd towards the
  // ends, and so do the times that are tried.
  const auto count = static_cast<Index>(4 * cycles) + 24;
  const Eigen::VectorXd tried =
      first_s + (last_s - first_s) * Eigen::ArrayXd::LinSpaced(count, 0, std::numbers::pi / 2).sin().square();
  const Waves waves = waves_at(histogram, tried);
  const Spectrum spectrum(waves.adjoint() * waves);
  const Waves functions = spectrum.vectors.cast<std::complex<double>>();
  const Eigen::MatrixXcd time = functions.adjoint() * tried.asDiagonal() * functions;
  Index terms = 1;
  while (terms < count &&
         spectrum.values.tail(count - terms).sum() > accuracy * accuracy * static_cast<double>(count) + 1e-12)
    ++terms;
  Eigen::VectorXd times;
  Waves fit;
  for (const Index most = std::min(terms + 8, count); terms <= most; ++terms) {
    times = Spectrum(time.topLeftCorner(terms, terms)).values;
    const Waves segments = waves_at(histogram, times);
    fit = fit_to(segments);
    if ((segments * Waves(fit * waves) - waves).colwise().norm().maxCoeff() <= accuracy) break;
  }

  // Cubic interpolation in the table errs by under 0.024 times the fourth power of the angle between its points.
  const Index steps = static_cast<Index>(two_pi * cycles / std::pow(4 * accuracy, 0.25)) + 8;
  const double step_s = (last_s - first_s) / static_cast<double>(steps);
  const Waves table =
      fit * waves_at(histogram, Eigen::VectorXd::LinSpaced(steps + 4, first_s - step_s, last_s + 2 * step_s));
  return {{times.begin(), times.end()}, by_rows(table.cast<std::complex<float>>()), first_s - step_s, step_s};
}

}  // namespace mrirecon
