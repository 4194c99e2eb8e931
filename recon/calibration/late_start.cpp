// Spokes that are placed too far out or too far in meet in a cusp at the centre, which the k-space of a bounded object
// cannot have. As for spokes through the centre, the samples are taken as a Gaussian process. Here the delay also
// stretches k-space, as a smaller object would, so the object's width and the noise are fitted with it, by their
// likelihood.

#include "recon/calibration/late_start.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "recon/base/matrix.hpp"
#include "recon/calibration/delay_fit.hpp"

namespace mrirecon {
namespace {

/// The starts of some spokes, in cycles per field of view.
struct SpokeStarts {
  /// [spoke][sample], for all their kept samples.
  std::vector<std::vector<Vector>> paths;
  /// The spoke and the sample of each row of the data.
  std::vector<std::pair<Index, Index>> places;
  Eigen::MatrixXd data;
  Index last_sample = 1;
};

/// How many samples of each spoke are fitted: those that lie in the main lobe of the object, or near it.
Index inner_samples(std::span<const Vector> path, std::span<const double> powers, bool is_ball) {
  const Index lobe = std::ranges::find_if(powers, [&](double each) { return each < powers[0] / 4; }) - powers.begin();
  const double radius =
      std::max(2.6, 3 * distance(path[std::min(lobe, std::ssize(path) - 1)], {})) * (is_ball ? 0.7 : 1);
  return std::ranges::find_if(path, [&](const Vector& k) { return distance(k, {}) > radius; }) - path.begin();
}

std::optional<SpokeStarts> read_starts(ScanSource& source, const ScanLayout& layout, const Readouts& pool,
                                       double fov_mm) {
  constexpr Index most_samples = 10;
  const bool is_ball = layout.trajectory_scale.z != 0 && layout.solved.z > 1;
  const Readouts spokes = spread_over(pool, is_ball ? 23 : 15);
  if (spokes.size() < 8) return std::nullopt;
  ReadoutBuffer buffer;
  SpokeStarts starts;
  const Index length = source.index[spokes.front()].kept_samples();
  std::vector<double> powers(length);
  for (const Index i : spokes) {
    const Acquisition readout = source.fetch(i, buffer);
    const AcquisitionHeader& header = readout.header;
    if (header.kept_samples() != length) return std::nullopt;
    std::vector<Vector>& path = starts.paths.emplace_back();
    for (Index sample = header.discard_pre; sample < header.samples - header.discard_post; ++sample) {
      Vector& k = path.emplace_back(layout.position(readout, sample));
      for (int axis = 0; axis < 3; ++axis) k[axis] *= fov_mm / layout.grid.voxel_mm[axis];
      for (Index c = 0; c < header.channels; ++c) {
        const Complex value = readout.samples[c * header.samples + sample];
        powers[sample - header.discard_pre] += double{value.re} * value.re + double{value.im} * value.im;
      }
    }
    const Vector along = step({}, 1 / distance(path.back(), {}), path.back());
    const auto is_on_spoke = [&](const Vector& k) { return distance(k, step({}, dot(k, along), along)) < 0.51; };
    const double start = dot(path.front(), along);
    if (!(start > -0.3 && start < 1.1) || !std::ranges::all_of(path, is_on_spoke)) return std::nullopt;
  }

  starts.last_sample = inner_samples(starts.paths.front(), powers, is_ball);
  if (starts.last_sample < 2) return std::nullopt;
  SpokeCentres rows{layout.roles.channels};
  for (Index spoke = 0; spoke < std::ssize(spokes); ++spoke) {
    const Acquisition readout = source.fetch(spokes[spoke], buffer);
    const AcquisitionHeader& header = readout.header;
    for (Index sample = 0; sample < starts.last_sample; sample += ceil_div(starts.last_sample, most_samples)) {
      starts.places.emplace_back(spoke, sample);
      rows.points.push_back(starts.paths[spoke][sample]);
      for (Index c = 0; c < header.channels; ++c)
        rows.samples.push_back(readout.samples[c * header.samples + header.discard_pre + sample]);
    }
  }
  starts.data = strongest_channels(rows);
  return starts.data.size() > 0 ? std::optional(std::move(starts)) : std::nullopt;
}

struct Hypothesis {
  double late_samples = 0;
  /// The standard deviation of a Gaussian object, in fields of view.
  double width = 0.2;
  /// Relative to the power of k-space at the centre.
  double noise = 1e-4;
  /// Twice the negative logarithm of the likelihood, for each value.
  double cost = INFINITY;
};

double cost_of(const SpokeStarts& starts, const Hypothesis& trial) {
  // Decay and off-resonance change the signal over these samples by about so much.
  constexpr double change = 0.2;
  const Index count = std::ssize(starts.places);
  Eigen::MatrixX3d points(count, 3);
  Eigen::VectorXd times(count);
  for (Index i = 0; i < count; ++i) {
    const std::vector<Vector>& path = starts.paths[starts.places[i].first];
    const auto sample = static_cast<double>(starts.places[i].second);
    const Vector k = place_between([&](Index j) { return path[j]; }, sample - trial.late_samples, 0, std::ssize(path));
    points.row(i) << k.x, k.y, k.z;
    times[i] = change * sample / static_cast<double>(starts.last_sample);
  }
  Eigen::MatrixXd kernel = Eigen::MatrixXd::Zero(count, count);
  const double sharpness = std::pow(two_pi * trial.width, 2) / 2;
  for (Index j = 0; j < count; ++j) {
    for (Index i = j; i < count; ++i)
      kernel(i, j) = std::exp(-sharpness * (points.row(i) - points.row(j)).squaredNorm()) * (1 + times[i] * times[j]);
    kernel(j, j) += trial.noise;
  }
  const Eigen::LLT<Eigen::MatrixXd> covariance(kernel);
  return std::log(covariance.matrixL().solve(starts.data).squaredNorm()) +
         2 * covariance.matrixLLT().diagonal().array().log().mean();
}

/// The likeliest object and noise for a delay, sought from those of `best`. A width that is only roughly right would
/// let a false delay make up for it.
Hypothesis with_delay(const SpokeStarts& starts, Hypothesis best, double late_samples) {
  best.late_samples = late_samples;
  best.cost = cost_of(starts, best);
  const auto improve = [&](double width_factor, double noise_factor) {
    for (const int way : {1, -1}) {
      const double before = best.cost;
      for (bool is_better = true; is_better;) {
        Hypothesis trial{late_samples, std::clamp(best.width * std::pow(width_factor, way), 0.01, 0.5),
                         std::clamp(best.noise * std::pow(noise_factor, way), 1e-8, 0.1)};
        trial.cost = cost_of(starts, trial);
        is_better = trial.cost < best.cost;
        if (is_better) best = trial;
      }
      if (best.cost < before) return;
    }
  };
  improve(1, 6);
  improve(1.2, 1);
  improve(1, 2);
  improve(1.05, 1);
  return best;
}

}  // namespace

std::optional<double> fit_late_start(ScanSource& source, const ScanLayout& layout, const Readouts& spokes,
                                     double fov_mm) {
  const std::optional<SpokeStarts> starts = read_starts(source, layout, spokes, fov_mm);
  if (!starts) return std::nullopt;
  const Hypothesis on_time = with_delay(*starts, with_delay(*starts, {}, 0), 0);
  Hypothesis best = on_time;
  const auto keep = [&](const Hypothesis& trial) { best = trial.cost < best.cost ? trial : best; };
  for (const double stride : {0.5, -0.5}) {
    Hypothesis trial = on_time;
    for (int i = 1; i <= 9; ++i) keep(trial = with_delay(*starts, trial, stride * i));
  }
  for (const double stride : {0.25, 0.125, 0.06, 0.03, 0.015}) {
    const Hypothesis around = best;
    for (const int way : {1, -1}) keep(with_delay(*starts, around, around.late_samples + way * stride));
  }
  // Spokes that were on time gained up to 0.04 in simulations, and those half a sample late mostly 1 or more.
  const double from_on_time = std::min(on_time.cost, with_delay(*starts, best, 0).cost);
  return from_on_time - best.cost > 0.15 ? std::optional(best.late_samples) : std::nullopt;
}

}  // namespace mrirecon
