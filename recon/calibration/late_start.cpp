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

std::optional<SpokeStarts> read_starts(ScanSource& source, const ScanLayout& layout, const Readouts& spokes,
                                       double fov_mm) {
  constexpr Index most_samples = 10;
  ReadoutBuffer buffer;
  SpokeStarts starts;
  SpokeCentres rows{layout.roles.channels};
  const bool is_ball = layout.trajectory_scale.z != 0 && layout.solved.z > 1;
  for (const Index i : spread_over(spokes, is_ball ? 23 : 15)) {
    const Acquisition readout = source.fetch(i, buffer);
    const AcquisitionHeader& header = readout.header;
    std::vector<Vector>& path = starts.paths.emplace_back();
    for (Index sample = header.discard_pre; sample < header.samples - header.discard_post; ++sample) {
      Vector& k = path.emplace_back(layout.position(readout, sample));
      for (int axis = 0; axis < 3; ++axis) k[axis] *= fov_mm / layout.grid.voxel_mm[axis];
    }
    const Vector along = step({}, 1 / distance(path.back(), {}), path.back());
    const auto is_on_spoke = [&](const Vector& k) { return distance(k, step({}, dot(k, along), along)) < 0.51; };
    if (!(distance(path.front(), {}) < 0.3) || !std::ranges::all_of(path, is_on_spoke)) return std::nullopt;
    const Index inner =
        std::ranges::find_if(path, [&](const Vector& k) { return dot(k, along) > (is_ball ? 1.6 : 2.6); }) -
        path.begin();
    if (inner < 3 || inner == std::ssize(path)) return std::nullopt;
    for (Index sample = 0; sample < inner; sample += ceil_div(inner, most_samples)) {
      starts.places.emplace_back(std::ssize(starts.paths) - 1, sample);
      rows.points.push_back(path[sample]);
      for (Index c = 0; c < header.channels; ++c)
        rows.samples.push_back(readout.samples[c * header.samples + header.discard_pre + sample]);
    }
    starts.last_sample = std::max(starts.last_sample, inner);
  }
  if (starts.paths.size() < 8) return std::nullopt;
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

}  // namespace

std::optional<double> fit_late_start(ScanSource& source, const ScanLayout& layout, const Readouts& spokes,
                                     double fov_mm) {
  const std::optional<SpokeStarts> starts = read_starts(source, layout, spokes, fov_mm);
  if (!starts) return std::nullopt;
  Hypothesis best;
  const auto attempt = [&](Hypothesis trial) {
    trial.cost = cost_of(*starts, trial);
    if (trial.cost < best.cost) best = trial;
  };
  const auto fit_object = [&] {
    for (const double width : {0.15, 0.2, 0.26}) {
      for (const double noise : {1e-6, 1e-4, 1e-3}) attempt({best.late_samples, width, noise});
    }
  };
  const auto fit_delay = [&](double stride, int steps) {
    for (int i = -steps; const Hypothesis& around : std::vector(2 * steps + 1, best))
      attempt({around.late_samples + stride * i++, around.width, around.noise});
  };
  fit_object();
  const double cost_on_time = best.cost;
  fit_delay(0.5, 6);
  fit_object();
  fit_delay(0.125, 3);
  // Spokes that were on time gained up to 0.04 in simulations, and those half a sample late 0.3 or more.
  if (!(cost_on_time - best.cost > 0.15)) return std::nullopt;
  fit_object();
  fit_delay(0.025, 4);
  return best.late_samples;
}

}  // namespace mrirecon
