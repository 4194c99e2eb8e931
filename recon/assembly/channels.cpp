#include "recon/assembly/channels.hpp"

#include <algorithm>

#include "primitives/core/error.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/matrix.hpp"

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

ChannelMixer mixer_of(const Matrix& matrix) {
  ChannelMixer mixer{matrix.cols(), matrix.rows(), std::vector<Complex>(matrix.size())};
  as_matrix(mixer.weights.data(), mixer.inputs, mixer.outputs) = matrix.transpose();
  return mixer;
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
#pragma omp parallel for
  for (Index first = 0; first < size; first += block) {
    const Index count = std::min(block, size - first);
    const Matrix mixed =
        as_matrix(in, size, inputs).middleRows(first, count) * as_matrix(weights.data(), inputs, outputs);
    as_matrix(out, size, outputs).middleRows(first, count) = mixed;
  }
}

std::optional<Whitening> measure_noise(ScanSource& source, const ScanLayout& layout, Journal& journal) {
  if (layout.roles.noise.empty()) return std::nullopt;
  const Index channels = layout.roles.channels;
  const double data_dwell_us = source.index[layout.roles.imaging.front()].dwell_us;
  Eigen::MatrixXcd sum = Eigen::MatrixXcd::Zero(channels, channels);
  Index count = 0;
  source.read(layout.roles.noise, [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    if (header.kept_samples() <= 0) return;
    check_finite(readout);
    // Noise power follows the bandwidth, and the receiver's filter passes only part of the noise scan's.
    const double dwell_ratio = header.dwell_us / data_dwell_us;
    const double gain =
        std::isnormal(dwell_ratio) && dwell_ratio > 0 ? dwell_ratio / source.header.relative_noise_bandwidth : 1;
    const auto rows = as_matrix(readout.samples.data(), header.samples, channels)
                          .middleRows(header.discard_pre, header.kept_samples());
    sum += covariance(rows.cast<std::complex<double>>()) * (gain * static_cast<double>(rows.rows()));
    count += rows.rows();
  });
  journal.note("noise_dwell_us", double{source.index[layout.roles.noise.front()].dwell_us});
  journal.note("dwell_us", data_dwell_us);

  // A channel without noise would be trusted without bound, so it is given the usual amount.
  Eigen::VectorXd sorted = sum.diagonal().real();
  std::sort(sorted.begin(), sorted.end());
  for (Index channel = 0; channel < channels; ++channel) {
    if (sum(channel, channel).real() >= 1e-6 * sorted[channels / 2]) continue;
    sum(channel, channel) = sorted[channels / 2];
    journal.warn("silent channel", fmt::format("channel {} is silent in the noise scan", channel));
  }
  const double mean = sum.diagonal().real().mean();
  if (!(mean > 0) || count < 16) {
    journal.warn("noise", "the noise scan is blank or too short, and is not used");
    return std::nullopt;
  }
  sum /= mean;
  if (layout.conjugate) sum = sum.conjugate().eval();
  if (count < 4 * channels) {
    journal.warn("noise", fmt::format("{} noise samples are too few for the correlations of {} channels, so channels "
                                      "are only scaled",
                                      count, channels));
    sum = Eigen::MatrixXcd(sum.diagonal().asDiagonal());
  }
  // The loading keeps a duplicated channel from being amplified without bound.
  return Whitening{mixer_of(inverse_cholesky(sum, 1e-6)), mean / static_cast<double>(count)};
}

ChannelMixer principal_channels(const Frame& frame, Index count, Journal& journal) {
  const Spectrum spectrum(covariance(rows_of(frame, spread_samples(frame, 4 * enough_samples))));
  const double kept = spectrum.values.head(count).sum() / spectrum.values.sum();
  if (std::isfinite(kept)) journal.note("energy_in_virtual_coils", kept);
  return mixer_of(spectrum.vectors.leftCols(count).adjoint());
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
