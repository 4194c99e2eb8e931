#include "recon/assembly/channels.hpp"

#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// Statistics are taken from about this many samples of a large frame.
constexpr Index enough_samples = 16384;

/// The mean of d d^H over rows [sample][channel].
Eigen::MatrixXcd covariance(const Eigen::MatrixXcd& rows) {
  return rows.transpose() * rows.conjugate() / static_cast<double>(std::max<Index>(rows.rows(), 1));
}

/// Acquired samples, taken in steps of the golden ratio so that they keep no pattern of the readouts.
std::vector<Index> spread_samples(const Frame& frame, Index count) {
  std::vector<Index> picked;
  for (Index i = 0; i < std::min(count, frame.size()); ++i) {
    const double fraction = std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
    const Index sample = frame.size() <= count ? i : static_cast<Index>(fraction * static_cast<double>(frame.size()));
    if (frame.sampling->is_acquired(sample)) picked.push_back(sample);
  }
  return picked;
}

Eigen::MatrixXcd rows_of(const Frame& frame, const std::vector<Index>& samples) {
  return as_matrix(frame.samples.data(), frame.size(), frame.channels)(samples, Eigen::all)
      .cast<std::complex<double>>();
}

double squared_radius(const Sampling& sampling, Index sample) {
  const Triple<double> k = sampling.cycles(sample);
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += std::pow(k[axis] / static_cast<double>(sampling.shape[axis]), 2);
  return sum;
}

}  // namespace

void ChannelMixer::apply(const Complex* in, Complex* out, Index size) const {
  constexpr Index block = 1024;
  in_parallel(ceil_div(size, block), [&](Index i) {
    const Index first = i * block;
    const Index count = std::min(block, size - first);
    as_matrix(out, size, outputs).middleRows(first, count) =
        product(as_matrix(in, size, inputs).middleRows(first, count), as_matrix(weights.data(), inputs, outputs));
  });
}

ChannelMixer principal_channels(const Frame& frame, Index count, Journal& journal) {
  const Spectrum spectrum(covariance(rows_of(frame, spread_samples(frame, 4 * enough_samples))));
  const double kept = spectrum.values.head(count).sum() / spectrum.values.sum();
  if (std::isfinite(kept)) journal.note("energy_in_virtual_coils", kept);
  return {frame.channels, count, by_rows(spectrum.vectors.leftCols(count).adjoint())};
}

double estimate_noise_variance(const Frame& frame) {
  std::vector<Index> samples = spread_samples(frame, enough_samples);
  const Index outer = std::min(std::ssize(samples), std::max(std::ssize(samples) / 8, 8 * frame.channels));
  std::vector<std::pair<double, Index>> by_radius(samples.size());
  std::ranges::transform(samples, by_radius.begin(),
                         [&](Index i) { return std::pair(-squared_radius(*frame.sampling, i), i); });
  std::ranges::sort(by_radius);
  samples.resize(outer);
  for (Index i = 0; i < outer; ++i) samples[i] = by_radius[i].second;
  const Spectrum spectrum(covariance(rows_of(frame, samples)));
  return std::max(0.0, spectrum.values[frame.channels * 3 / 4]);
}

}  // namespace mrirecon
