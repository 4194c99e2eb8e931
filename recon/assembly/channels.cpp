#include "recon/assembly/channels.hpp"

#include <algorithm>

#include "primitives/core/parallel.hpp"
#include "primitives/fft/fft.hpp"
#include "primitives/vector/dense_product.hpp"
#include "recon/base/matrix.hpp"
#include "recon/scan/geometry.hpp"
#include "recon/scan/limits.hpp"

namespace mrirecon {
namespace {

/// Statistics are taken from about this many samples of a large frame.
constexpr Index enough_samples = 16384;

/// Acquired samples, taken in steps of the golden ratio so that they keep no pattern of the readouts.
std::vector<Index> spread_samples(const Frame& frame, Index count) {
  std::vector<Index> picked;
  for (Index i = 0; i < std::min(count, frame.size()); ++i) {
    const double steps = static_cast<double>(i) * std::numbers::phi;
    const double fraction = steps - static_cast<double>(static_cast<Index>(steps));
    const Index sample = frame.size() <= count ? i : static_cast<Index>(fraction * static_cast<double>(frame.size()));
    if (frame.sampling->is_acquired(sample)) picked.push_back(sample);
  }
  return picked;
}

/// [channel][sample], scaled by a power of two that keeps their products within single precision.
struct Picked {
  Picked(const Frame& frame, const std::vector<Index>& samples) : rows(std::ssize(samples), frame.channels) {
    const auto all = as_matrix(frame.samples.data(), frame.size(), frame.channels);
    // Each sample of a large frame misses the cache.
#pragma omp parallel for if (all.size() > (1 << 21))
    for (Index channel = 0; channel < frame.channels; ++channel) {
      for (Index i = 0; i < rows.rows(); ++i) rows(i, channel) = all(samples[i], channel);
    }
    const auto parts = Eigen::Map<Eigen::VectorXf>(reinterpret_cast<float*>(rows.data()), 2 * rows.size());
    const float largest = rows.size() > 0 ? parts.cwiseAbs().maxCoeff() : 0;
    if (std::isnormal(largest)) rows *= gain = std::ldexp(1.0F, -std::ilogb(largest));
  }

  Matrix rows;
  float gain = 1;
};

/// The mean of d d^H over rows [sample][channel]. Runs of rows are summed in single precision, and the runs in double.
Eigen::MatrixXcd covariance(const Matrix& rows) {
  constexpr Index run = 1024;
  std::vector<Matrix> parts(ceil_div(rows.rows(), run));
  in_parallel(std::ssize(parts), [&](Index i) {
    const auto some = rows.middleRows(i * run, std::min(run, rows.rows() - i * run));
    parts[i] = product(some, some, Adjoint::left);
  });
  Eigen::MatrixXcd sum = Eigen::MatrixXcd::Zero(rows.cols(), rows.cols());
  for (const Matrix& part : parts) sum += part.conjugate().cast<std::complex<double>>();
  return sum / static_cast<double>(std::max<Index>(rows.rows(), 1));
}

double squared_radius(const Sampling& sampling, Index sample) {
  const Triple<double> k = sampling.cycles(sample);
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += std::pow(k[axis] / static_cast<double>(sampling.shape[axis]), 2);
  return sum;
}

/// The eighth of some samples that lies furthest out in k-space, and enough for the channels.
std::vector<Index> outer_samples(const Frame& frame) {
  std::vector<Index> samples = spread_samples(frame, enough_samples);
  const Index outer = std::min(std::ssize(samples), std::max(std::ssize(samples) / 8, 8 * frame.channels));
  std::vector<std::pair<double, Index>> by_radius(samples.size());
  std::ranges::transform(samples, by_radius.begin(),
                         [&](Index i) { return std::pair(-squared_radius(*frame.sampling, i), i); });
  std::nth_element(by_radius.begin(), by_radius.begin() + std::max<Index>(outer - 1, 0), by_radius.end());
  samples.resize(outer);
  for (Index i = 0; i < outer; ++i) samples[i] = by_radius[i].second;
  std::ranges::sort(samples);
  return samples;
}

/// The fewest components that lose less signal than a single channel has noise, and under a part in 3000 of it. One
/// that stands no higher than noise can reach (Marchenko and Pastur) holds none.
Index components_needed(const Eigen::VectorXd& powers, double noise, Index samples) {
  const double ratio = static_cast<double>(powers.size()) / static_cast<double>(samples);
  const double noise_edge = 1.2 * noise * std::pow(1 + std::sqrt(ratio), 2);
  const double allowed = std::min(noise, powers.sum() / 3000);
  Index count = powers.size();
  for (double lost = 0; count > 0; --count) {
    if ((lost += powers[count - 1] > noise_edge ? powers[count - 1] - noise : 0) > allowed) break;
  }
  // Slices with the same number share their plans.
  return std::max(ceil_div(count, 4) * 4, Compression::fewest_automatic);
}

/// A run of samples along a readout is the transform of a projection. Far out in k-space that holds signal only where
/// the object has edges, and noise everywhere, so this is the power of its quieter parts. It is infinite without runs.
double quiet_power_of_projections(const Frame& frame) {
  constexpr Index run = 16;
  const Sampling& sampling = *frame.sampling;
  const std::vector<Index> outer = outer_samples(frame);
  std::vector<Index> samples;
  for (const Index first : outer) {
    if (first + run > frame.size() || (!samples.empty() && first <= samples.back())) continue;
    bool is_whole = sampling.is_acquired(first);
    for (Index i = first + 1; is_whole && i < first + run; ++i)
      is_whole = sampling.is_acquired(i) && distance(sampling.cycles(i), sampling.cycles(i - 1)) < 1.3;
    for (Index i = first; is_whole && i < first + run; ++i) samples.push_back(i);
  }
  if (std::ssize(samples) * frame.channels < 16 * run) return INFINITY;
  Picked picked(frame, samples);
  auto* values = reinterpret_cast<Complex*>(picked.rows.data());
  const Index runs = picked.rows.size() / run;
  for (Index i = 0; i < picked.rows.size(); ++i)
    values[i] = values[i] * (1 - phasor((static_cast<double>(i % run) + 0.5) / run).re);
  const auto host = open_cpu();
  plan_fft(*host, {{run, true}, {runs, false}})->execute(values, Direction::inverse);
  Eigen::VectorXf powers = as_matrix(values, run, runs).rowwise().squaredNorm();
  std::sort(powers.begin(), powers.end());
  // The window's mean square is 1.5.
  return powers[2] / (1.5 * static_cast<double>(picked.rows.size())) / std::pow(double{picked.gain}, 2);
}

}  // namespace

void ChannelMixer::apply(const Complex* in, Complex* out, Index size) const {
  static_assert(limits::channels <= dense_terms_at_once);
  constexpr Index block = 1024;
  in_parallel(ceil_div(size, block), [&](Index i) {
    const Index first = i * block;
    multiply_dense({in + first, size}, {weights.data(), inputs}, std::min(block, size - first), inputs, outputs,
                   {out + first, size});
  });
}

ChannelMixer ChannelMixer::conjugate() const {
  ChannelMixer made = *this;
  for (Complex& weight : made.weights) weight = conj(weight);
  return made;
}

ChannelMixer ChannelMixer::inverse() const {
  const Matrix forward = as_matrix(weights.data(), inputs, outputs).transpose();
  const Eigen::MatrixXcd gram = product(forward, forward, Adjoint::left).cast<std::complex<double>>();
  const Eigen::MatrixXcd back = solve_positive(gram, forward.adjoint().cast<std::complex<double>>(), 1e-7);
  return {outputs, inputs, by_rows(back.cast<std::complex<float>>())};
}

std::optional<ChannelMixer> principal_channels(const Frame& frame, bool conjugates, const ChannelMixer* whitening,
                                               const Compression& compression, Journal& journal) {
  const Matrix white = whitening != nullptr
                           ? Matrix(as_matrix(whitening->weights.data(), frame.channels, frame.channels).transpose())
                           : Matrix::Identity(frame.channels, frame.channels);
  const auto spectrum_of = [&](const std::vector<Index>& samples) {
    Picked picked(frame, samples);
    if (conjugates) picked.rows = picked.rows.conjugate();
    if (whitening != nullptr)
      whitening->apply(reinterpret_cast<Complex*>(picked.rows.data()), reinterpret_cast<Complex*>(picked.rows.data()),
                       picked.rows.rows());
    Spectrum spectrum(covariance(picked.rows));
    spectrum.values /= std::pow(double{picked.gain}, 2);
    return spectrum;
  };
  const std::vector<Index> samples = spread_samples(frame, 4 * enough_samples);
  const Spectrum spectrum = spectrum_of(samples);
  Index count = compression.channels;
  if (compression.is_automatic && spectrum.values[0] > 0) {
    // The weaker half of the combinations at the edge of k-space is noise, unless the coils have nothing in common.
    const Eigen::VectorXd edge = spectrum_of(outer_samples(frame)).values;
    count = std::min(count,
                     components_needed(spectrum.values, std::max(edge[frame.channels / 2], 0.0), std::ssize(samples)));
  }
  if (count == frame.channels) return std::nullopt;
  const double kept = spectrum.values.head(count).sum() / spectrum.values.sum();
  if (std::isfinite(kept)) journal.note("energy_in_virtual_coils", kept);
  return ChannelMixer{frame.channels, count, by_rows(product(spectrum.vectors.leftCols(count), white, Adjoint::left))};
}

std::vector<float> power_over_channels(const Frame& frame) {
  constexpr Index block = 4096;
  std::vector<float> sums = large_vector<float>(frame.size());
#pragma omp parallel for
  for (Index first = 0; first < frame.size(); first += block) {
    const Index end = std::min(first + block, frame.size());
    for (Index channel = 0; channel < frame.channels; ++channel) {
      const Complex* samples = frame.samples.data() + channel * frame.size();
      for (Index i = first; i < end; ++i) sums[i] += power(samples[i]);
    }
  }
  return sums;
}

double estimate_noise_variance(const Frame& frame) {
  if (frame.whole) return frame.whole->estimated_noise_variance;
  const Picked picked(frame, outer_samples(frame));
  const double weakest = std::max(0.0, Spectrum(covariance(picked.rows)).values[frame.channels * 3 / 4]) /
                         std::pow(double{picked.gain}, 2);
  return frame.channels < 6 ? std::min(weakest, quiet_power_of_projections(frame)) : weakest;
}

double noise_variance_of(const Batch& batch, const Frame& frame) {
  return batch.noise_variance ? *batch.noise_variance * frame.noise_gain : estimate_noise_variance(frame);
}

}  // namespace mrirecon
