// The centre of radial k-space is sampled many times over, and an object of bounded size has a smooth k-space. So the
// samples d of a channel are taken as a Gaussian process with the covariance K + noise, where K[i][j] falls off with
// the distance of samples i and j, and Gauss-Newton steps on the delays and the phase lower the sum over channels of
// d^H (K + noise)^-1 d. This needs neither opposed spokes nor crossing ones, and so serves any order of angles, in 2D
// and 3D.

#include "recon/calibration/delay_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

using Real = Eigen::MatrixXd;

/// Relative to the power of k-space at the centre.
constexpr double noise = 1e-3;

Real rows_of(const std::vector<Vector>& vectors) {
  return Eigen::Map<const Real>(&vectors.front().x, 3, std::ssize(vectors)).transpose();
}

/// The factor of K that lets k-space change with the contrast, as a parabola does.
Real likeness_of(const std::vector<double>& stages) {
  const Eigen::Map<const Eigen::VectorXd> column(stages.data(), std::ssize(stages));
  const Eigen::ArrayXXd products = (column * column.transpose()).array();
  return 1 + 0.2 * products + 0.02 * products.square();
}

/// Six elements of the symmetric matrix S, and three of the phase.
using Parameters = Eigen::Matrix<double, 9, 1>;
constexpr int elements[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};

Eigen::Matrix3d delays_of(const Parameters& parameters) {
  Eigen::Matrix3d delays;
  for (int e = 0; e < 6; ++e)
    delays(elements[e][0], elements[e][1]) = delays(elements[e][1], elements[e][0]) = parameters[e];
  return delays;
}

struct Guess {
  Parameters parameters;
  /// K is the transform of a Gaussian object with this standard deviation, in fields of view.
  double object_width;
  double cost = 0;
  /// The negative logarithm of the likelihood, per column, at the best scale. Unlike the cost it compares widths.
  double surprise = 0;
  /// The Gauss-Newton step from here.
  Parameters change = Parameters::Zero();
};

struct Spokes {
  Real points;
  Real directions;
  Real likeness;
  /// The real parts of the channels, and then their imaginary parts.
  Real data;

  [[nodiscard]] Guess judge(const Parameters& parameters, double object_width, bool fits_phase) const {
    const double sharpness = std::pow(two_pi * object_width, 2);
    const Index count = points.rows();
    const auto times_i = [half = data.cols() / 2](const Real& values) {
      return Real((Real(values.rows(), 2 * half) << -values.rightCols(half), values.leftCols(half)).finished());
    };
    const Real moved = points + directions * delays_of(parameters);
    const Eigen::ArrayXd angles = directions * parameters.tail<3>();
    const Real turned = angles.cos().matrix().asDiagonal() * data - angles.sin().matrix().asDiagonal() * times_i(data);
    Real kernel(count, count);
    for (Index j = 0; j < count; ++j)
      kernel.col(j) = (-sharpness / 2 * (moved.rowwise() - moved.row(j)).rowwise().squaredNorm()).array().exp();
    kernel.array() *= likeness.array();
    const Eigen::LLT<Real> covariance(kernel + noise * Real::Identity(count, count));
    const Real weights = covariance.solve(turned);
    const Real fitted = kernel * weights;
    Triple<Real> slopes;
    for (int axis = 0; axis < 3; ++axis) {
      const auto along = moved.col(axis).asDiagonal();
      slopes[axis] = sharpness * (kernel * Real(along * weights) - along * fitted);
    }

    const int unknowns = fits_phase ? 9 : 6;
    Real jacobian(data.size(), unknowns);
    Real whitened(data.size(), unknowns);
    for (int e = 0; e < unknowns; ++e) {
      const int a = e < 6 ? elements[e][0] : e - 6;
      const int b = e < 6 ? elements[e][1] : a;
      Real change = directions.col(b).asDiagonal() * (e < 6 ? slopes[a] : times_i(turned));
      if (a != b) change += directions.col(a).asDiagonal() * slopes[b];
      jacobian.col(e) = change.reshaped();
      whitened.col(e) = Real(covariance.solve(change)).reshaped();
    }
    Real curvature = jacobian.transpose() * whitened;
    // In 2D nothing depends on the elements for z.
    curvature.diagonal().array() += 1e-9 * curvature.trace();
    Guess guess{parameters, object_width, turned.cwiseProduct(weights).sum()};
    guess.surprise =
        static_cast<double>(count) * std::log(guess.cost) / 2 + covariance.matrixLLT().diagonal().array().log().sum();
    guess.change.head(unknowns) = Eigen::LLT<Real>(curvature).solve(Real(jacobian.transpose() * weights.reshaped()));
    return guess;
  }

  /// Nothing if the steps do not settle at a plausible size.
  [[nodiscard]] std::optional<Guess> settle(Guess guess, bool fits_phase) const {
    // These are in cycles per field of view, or radians. An error of the first changes an image by under 1%.
    constexpr double negligible = 0.02;
    constexpr double settled = 0.001;
    constexpr double absurd = 3;
    Parameters last = Parameters::Zero();
    double gain = 1;
    for (int iteration = 0; iteration < 40; ++iteration) {
      // With much to explain, steps overshoot and swing to and fro.
      if (guess.change.dot(last) < 0) gain /= 2;
      last = gain * guess.change;
      guess.parameters += last;
      const double size = guess.parameters.cwiseAbs().maxCoeff();
      if (!(size > negligible && size < absurd)) break;
      if (last.cwiseAbs().maxCoeff() <= settled) return guess;
      guess = judge(guess.parameters, guess.object_width, fits_phase);
    }
    return std::nullopt;
  }
};

}  // namespace

Real strongest_channels(const SpokeCentres& centres) {
  Eigen::MatrixXcd data = as_matrix(centres.samples.data(), centres.channels, std::ssize(centres.points))
                              .transpose()
                              .cast<std::complex<double>>();
  double energy = 0;
  for (const std::complex<double>& value : data.reshaped()) energy += std::norm(value);
  data /= std::sqrt(energy);
  if (!data.allFinite()) return {};
  const Index count = std::min<Index>(centres.channels, 4);
  data = data * Spectrum(data.adjoint() * data).vectors.leftCols(count).cast<std::complex<double>>();
  Real parts(data.rows(), 2 * count);
  parts << data.real(), data.imag();
  return parts;
}

std::optional<GradientDelays> fit_delays(const SpokeCentres& centres) {
  constexpr double whole_width = 0.3;
  const Spokes spokes{rows_of(centres.points), rows_of(centres.directions), likeness_of(centres.stages),
                      strongest_channels(centres)};
  if (spokes.data.size() == 0) return std::nullopt;
  const Guess none = spokes.judge(Parameters::Zero(), whole_width, false);
  Guess start = none;
  // From a cycle away the steps can settle in a false minimum, but the spokes' peaks then show the way.
  const Eigen::VectorXd peaks = spokes.data.rowwise().squaredNorm().array().square();
  const double peak = peaks.dot(spokes.points.cwiseProduct(spokes.directions).rowwise().sum()) / peaks.sum();
  if (std::abs(peak) > 0.3) {
    Parameters shifted = Parameters::Zero();
    shifted.head(spokes.directions.col(2).isZero() ? 2 : 3).setConstant(-peak);
    const Guess other = spokes.judge(shifted, whole_width, false);
    if (other.cost < none.cost || std::abs(peak) > 0.7) start = other;
  }
  // Motion and a changing contrast also make spokes disagree, but neither a delay nor a phase mends that.
  std::optional<Guess> best = spokes.settle(start, false);
  if (best && best->cost > 0.8 * none.cost) best.reset();

  // A delay gives an object off the centre much the same phase as eddy currents do. The two are told apart only as
  // well as the object's size is known, so that is fitted too.
  const Parameters of_delays = best ? best->parameters : Parameters::Zero();
  std::optional<Guess> with_phase;
  for (const double width : {whole_width, 0.21, 0.15}) {
    const std::optional<Guess> found =
        spokes.settle(spokes.judge(with_phase ? with_phase->parameters : of_delays, width, true), true);
    if (!found || (with_phase && found->surprise >= with_phase->surprise)) break;
    with_phase = found;
  }
  if (with_phase) {
    const Guess before = spokes.judge(of_delays, with_phase->object_width, false);
    if (with_phase->cost <= 0.7 * spokes.settle(before, false).value_or(before).cost) best = with_phase;
  }
  if (!best) return std::nullopt;
  const Eigen::Matrix3d delays = delays_of(best->parameters);
  const auto row = [&](int i) { return Vector{delays(i, 0), delays(i, 1), delays(i, 2)}; };
  return GradientDelays{{row(0), row(1), row(2)}, {best->parameters[6], best->parameters[7], best->parameters[8]}};
}

}  // namespace mrirecon
