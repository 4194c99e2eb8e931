#include "recon/scan/breathing.hpp"

#include <algorithm>
#include <numeric>

namespace mrirecon {
namespace {

/// Bins this long hold an eighth of a quick breath, and so most of its signal, and little of the noise.
constexpr double bin_s = 0.25;
/// What changes more slowly than over this time is drift, or the inflow of a contrast agent.
constexpr double drift_s = 4;
constexpr double smoothing_s = 0.12;

/// Each row becomes the value there of a straight line through its neighbours, weighted by a Gaussian in time.
Eigen::MatrixXd smoothed_in_time(const Eigen::MatrixXd& rows, std::span<const double> times_s, double deviation_s) {
  Eigen::MatrixXd smooth(rows.rows(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    const Index first = std::ranges::lower_bound(times_s, times_s[i] - 3 * deviation_s) - times_s.begin();
    const Index count = std::ranges::upper_bound(times_s, times_s[i] + 3 * deviation_s) - times_s.begin() - first;
    const Eigen::ArrayXd away = (Eigen::ArrayXd::Map(&times_s[first], count) - times_s[i]) / deviation_s;
    Eigen::ArrayXd weights = (-away.square() / 2).exp();
    weights *= (weights * away.square()).sum() + 1e-3 - away * (weights * away).sum();
    smooth.row(i) = (weights / weights.sum()).matrix().transpose().lazyProduct(rows.middleRows(first, count));
  }
  return smooth;
}

/// Gradient delays and eddy currents make the centre depend on the direction of a spoke.
void remove_harmonics(Eigen::MatrixXd& features, std::span<const double> angles) {
  constexpr Index harmonics = 4;
  const Eigen::ArrayXd radians = Eigen::ArrayXd::Map(angles.data(), std::ssize(angles));
  std::vector<Eigen::VectorXd> removed;
  for (Index term = 1; term <= 2 * harmonics + 1; ++term) {
    const Index order = term / 2;
    Eigen::VectorXd wave = (radians * static_cast<double>(order) + (term % 2 == 0 ? two_pi / 4 : 0)).cos();
    for (const Eigen::VectorXd& earlier : removed) wave -= earlier * earlier.dot(wave);
    if (wave.norm() < 1e-3 * std::sqrt(static_cast<double>(wave.size()))) continue;
    removed.emplace_back(wave.normalized());
    for (auto feature : features.colwise()) feature -= removed.back() * removed.back().dot(feature);
  }
}

struct Bins {
  Eigen::MatrixXd means;
  std::vector<double> times_s;
};

Bins binned(const Eigen::MatrixXd& features, std::span<const double> times_s) {
  const double step_s = (times_s.back() - times_s.front()) / static_cast<double>(times_s.size() - 1);
  const Index each = std::clamp<Index>(std::llround(std::min(bin_s / step_s, 1e9)), 1, features.rows());
  Bins bins{{features.rows() / each, features.cols()}, {}};
  for (Index bin = 0; bin < bins.means.rows(); ++bin) {
    bins.means.row(bin) = features.middleRows(bin * each, each).colwise().mean();
    bins.times_s.push_back(std::midpoint(times_s[bin * each], times_s[(bin + 1) * each - 1]));
  }
  return bins;
}

/// Whether a signal with a mean of 0 is far smoother than noise, and swings up at least every 12 s.
bool looks_like_breathing(const Eigen::VectorXd& signal, double duration_s) {
  const Index count = signal.size();
  const double likeness = signal.head(count - 1).dot(signal.tail(count - 1)) / signal.squaredNorm();
  const double swing = 0.5 * signal.norm() / std::sqrt(static_cast<double>(count));
  Index breaths = 0;
  bool is_low = false;
  for (const double value : signal) {
    breaths += is_low && value > swing ? 1 : 0;
    is_low = value < -swing || (is_low && value <= swing);
  }
  return likeness > std::max(0.35, 3.5 / std::sqrt(static_cast<double>(count))) && breaths >= 2 &&
         duration_s < 12 * static_cast<double>(breaths + 1);
}

}  // namespace

std::optional<std::vector<double>> breathing_in_samples(const Eigen::MatrixXd& features, std::span<const double> angles,
                                                        std::span<const double> times_s) {
  const double level = features.norm() / std::sqrt(static_cast<double>(features.rows()));
  if (!(level > 0) || !std::isfinite(level)) return std::nullopt;
  Eigen::MatrixXd changes = features / level;
  remove_harmonics(changes, angles);
  Bins bins = binned(changes, times_s);
  if (bins.means.rows() < 16) return std::nullopt;
  const Eigen::MatrixXd drift = smoothed_in_time(bins.means, bins.times_s, drift_s);
  bins.means -= drift;

  // The heart may be a stronger component than the breathing.
  const Matrix single = bins.means.cast<std::complex<float>>();
  const Spectrum spectrum(product(single, single, Adjoint::left).cast<std::complex<double>>());
  for (Index i = 0; i < std::min<Index>(3, features.cols()); ++i) {
    const Eigen::VectorXd direction = spectrum.vectors.col(i).real().cast<double>();
    const Eigen::VectorXd component = bins.means.lazyProduct(direction);
    const bool is_large = component.norm() > 3e-4 * std::sqrt(static_cast<double>(component.size()));
    if (!is_large || !looks_like_breathing(component, times_s.back() - times_s.front())) continue;
    const Eigen::MatrixXd whole = smoothed_in_time(changes.lazyProduct(direction), times_s, smoothing_s);
    std::vector<double> signal(times_s.size());
    for (Index spoke = 0; spoke < whole.rows(); ++spoke)
      signal[spoke] = whole(spoke) - drift.row(spoke * drift.rows() / whole.rows()).dot(direction);
    return signal;
  }
  return std::nullopt;
}

std::optional<std::vector<double>> breathing_in_waveform(std::vector<Waveform> stretches,
                                                         std::span<const double> stamps) {
  std::erase_if(stretches, [](const Waveform& each) {
    return each.values.empty() || !(each.sample_us > 0 && each.sample_us < 1e7);
  });
  if (stretches.empty()) return std::nullopt;
  std::ranges::stable_sort(stretches, {}, &Waveform::time_stamp);
  // Stretches that follow one another show how long a tick is.
  std::vector<double> ticks_us;
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    const Waveform& before = stretches[i - 1];
    if (stretches[i].time_stamp > before.time_stamp)
      ticks_us.push_back(before.sample_us * static_cast<double>(before.values.size()) /
                         (stretches[i].time_stamp - before.time_stamp));
  }
  std::ranges::sort(ticks_us);
  const double tick_us = ticks_us.empty() ? 2500 : ticks_us[ticks_us.size() / 2];

  std::vector<double> signal;
  for (const double stamp : stamps) {
    auto stretch =
        std::ranges::upper_bound(stretches, stamp, {}, [](const Waveform& each) { return 1.0 * each.time_stamp; });
    if (stretch != stretches.begin()) --stretch;
    const double sample = (stamp - stretch->time_stamp) * tick_us / stretch->sample_us;
    const double nearest = std::clamp(sample, 0.0, static_cast<double>(stretch->values.size() - 1));
    if (std::abs(sample - nearest) * stretch->sample_us > 1e6 * bin_s) return std::nullopt;
    signal.push_back(stretch->values[std::llround(nearest)]);
  }
  const auto ends = std::ranges::minmax(signal);
  return ends.min < ends.max ? std::optional(signal) : std::nullopt;
}

}  // namespace mrirecon
