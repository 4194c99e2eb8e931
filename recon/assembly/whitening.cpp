#include "recon/assembly/whitening.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "primitives/core/error.hpp"
#include "recon/assembly/gather.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

struct NoiseScan {
  ScanSource& source;
  Readouts readouts;
  /// For each channel of the image data, its number in the noise readouts.
  std::vector<Index> channels;
};

bool names_channels(const ScanHeader& header, Index channels) {
  const std::set<std::string> names(header.coil_names.begin(), header.coil_names.end());
  return std::ssize(header.coil_names) == channels && std::ssize(names) == channels && !names.contains("");
}

/// Channels are matched by the names of their coils where both scans give them, and else by number.
NoiseScan match(const ScanHeader& scan, ScanSource& other, std::vector<Index> channels, Journal& journal) {
  std::map<Index, Readouts> by_channels;
  for (Index i = 0; i < std::ssize(other.index); ++i) {
    if (other.index[i].has_any(Flag::noise)) by_channels[other.index[i].channels].push_back(i);
  }
  if (by_channels.empty()) throw Error("the scan given with --noise has no noise readouts (flag 19)");
  const std::string measurement = other.header.detail("measurementID");
  // Converters abbreviate the one or the other.
  if (!measurement.ends_with(scan.noise_measurement) && !scan.noise_measurement.ends_with(measurement)) {
    journal.warn("noise measurement",
                 "the scan given with --noise is not the measurement that the header names for its noise");
  }
  const std::vector<std::string>& names = other.header.coil_names;
  Index count = std::ssize(channels);
  if (names_channels(scan, count) && names_channels(other.header, std::ssize(names)) &&
      by_channels.contains(std::ssize(names))) {
    count = std::ssize(names);
    for (Index& channel : channels) {
      const std::string& name = scan.coil_names[channel];
      channel = std::ranges::find(names, name) - names.begin();
      if (channel == count)
        throw Error("the scan given with --noise lacks the coil '{:.60}'; it belongs to another set-up", name);
    }
  }
  if (!by_channels.contains(count)) {
    throw Error("the scan given with --noise has {} channels but the image data have {}", by_channels.rbegin()->first,
                count);
  }
  return {other, by_channels[count], std::move(channels)};
}

/// The rows [sample][channel] in which no channel has a spike. Noise passes 40 times its median power once in 10^12.
std::vector<Index> rows_without_spikes(const Matrix& rows) {
  std::vector<Index> kept(rows.rows());
  std::iota(kept.begin(), kept.end(), 0);
  for (Index channel = 0; rows.rows() >= 16 && channel < rows.cols(); ++channel) {
    const Eigen::VectorXd powers = rows.col(channel).cast<std::complex<double>>().cwiseAbs2();
    // This spares most readouts the search for their median.
    if (powers.maxCoeff() < 8 * powers.mean()) continue;
    std::vector<double> sorted(powers.begin(), powers.end());
    const auto median = sorted.begin() + rows.rows() / 2;
    std::ranges::nth_element(sorted, median);
    if (*median > 0) std::erase_if(kept, [&](Index row) { return powers[row] > 40 * *median; });
  }
  return kept;
}

/// Shrinks a covariance with a mean diagonal of 1 towards the identity, by the share of their difference that so few
/// samples would show by chance (Ledoit and Wolf, J. Multivar. Anal. 88:365, 2004). Whitening by chance correlations
/// would shade the image. Correlations that are surely real are left exactly as they are.
Eigen::MatrixXcd without_chance(const Eigen::MatrixXcd& covariance, Index samples) {
  const Eigen::MatrixXcd identity = Eigen::MatrixXcd::Identity(covariance.rows(), covariance.cols());
  const double by_chance = static_cast<double>(covariance.size()) / static_cast<double>(samples);
  const double share = std::clamp(1.25 * by_chance / (covariance - identity).squaredNorm() - 0.125, 0.0, 1.0);
  return (1 - share) * covariance + share * identity;
}

}  // namespace

std::optional<Whitening> measure_noise(ScanSource& scan, const ScanLayout& layout, ScanSource* other,
                                       std::optional<double> dwell_us, Journal& journal) {
  const Index channels = layout.roles.channels;
  std::vector<Index> in_order(channels);
  std::iota(in_order.begin(), in_order.end(), 0);
  const NoiseScan noise =
      other != nullptr ? match(scan.header, *other, in_order, journal) : NoiseScan{scan, layout.roles.noise, in_order};
  if (noise.readouts.empty()) {
    if (dwell_us) journal.warn("noise-dwell", "--noise-dwell has no effect without a noise scan");
    if (!scan.header.noise_measurement.empty()) {
      journal.warn("noise",
                   "the scan's noise lies in another measurement, so channels are not whitened; give it with --noise, "
                   "or send it to a server first");
    }
    return std::nullopt;
  }
  const double data_dwell_us = scan.index[layout.roles.imaging.front()].dwell_us;
  Eigen::MatrixXcd sum = Eigen::MatrixXcd::Zero(channels, channels);
  Index count = 0;
  Index spikes = 0;
  noise.source.read(noise.readouts, [&](const Acquisition& readout) {
    const AcquisitionHeader& header = readout.header;
    if (header.kept_samples() <= 0) return;
    check_finite(readout);
    // Noise power follows the bandwidth, and the receiver's filter passes only part of the noise scan's.
    const double dwell_ratio = dwell_us.value_or(header.dwell_us) / data_dwell_us;
    const double gain =
        std::isnormal(dwell_ratio) && dwell_ratio > 0 ? dwell_ratio / noise.source.header.relative_noise_bandwidth : 1;
    Matrix rows = as_matrix(readout.samples.data(), header.samples, header.channels)(
        Eigen::seqN(Index{header.discard_pre}, header.kept_samples()), noise.channels);
    if (layout.corrections.spikes == Correction::automatic) {
      const std::vector<Index> kept = rows_without_spikes(rows);
      spikes += rows.rows() - std::ssize(kept);
      if (std::ssize(kept) < rows.rows()) rows = rows(kept, Eigen::all).eval();
    }
    count += rows.rows();
    // Within a readout single precision is enough, at a scale whose squares it can hold.
    const double scale = rows.size() > 0 ? Eigen::Map<const Eigen::VectorXf>(
                                               reinterpret_cast<const float*>(rows.data()), 2 * rows.size())
                                               .lpNorm<Eigen::Infinity>()
                                         : 0;
    if (!std::isnormal(static_cast<float>(scale))) return;
    rows *= static_cast<float>(1 / scale);
    sum += gain * scale * scale * product(rows, rows, Adjoint::left).conjugate().cast<std::complex<double>>();
  });
  journal.note("noise_dwell_us", dwell_us.value_or(noise.source.index[noise.readouts.front()].dwell_us));
  journal.note("dwell_us", data_dwell_us);
  if (spikes > 0) journal.note("spikes_in_noise", spikes);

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
    if (other != nullptr) throw Error("the scan given with --noise is blank or too short");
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
  } else {
    sum = without_chance(sum, count);
  }
  // The loading keeps a duplicated channel from being amplified without bound.
  return Whitening{{channels, channels, by_rows(inverse_cholesky(sum, 1e-6))}, mean / static_cast<double>(count)};
}

}  // namespace mrirecon
