// The centre of radial k-space is sampled many times over, and an object of bounded size has a smooth k-space. So the
// samples d of a channel are taken as a Gaussian process with the covariance K + noise, where K[i][j] falls off with
// the distance of samples i and j, and Gauss-Newton steps on S lower the sum over channels of d^H (K + noise)^-1 d.
// This needs neither opposed spokes nor crossing ones, and so serves any order of angles, in 2D and 3D.

#include "recon/calibration/delay_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

using Real = Eigen::MatrixXd;

/// K is the transform of a Gaussian object with this standard deviation, in fields of view.
constexpr double object_width = 0.3;
constexpr double sharpness = two_pi * two_pi * object_width * object_width;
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

struct Step {
  double cost;
  Eigen::Matrix3d change;
};

Step gauss_newton(const Real& points, const Real& directions, const Real& likeness, const Real& data) {
  const Index count = points.rows();
  Real kernel(count, count);
  for (Index j = 0; j < count; ++j) {
    kernel.col(j) = (-sharpness / 2 * (points.rowwise() - points.row(j)).rowwise().squaredNorm()).array().exp();
  }
  kernel.array() *= likeness.array();
  const Eigen::LLT<Real> covariance(kernel + noise * Real::Identity(count, count));
  const Real weights = covariance.solve(data);
  const Real fitted = kernel * weights;
  Triple<Real> slopes;
  for (int axis = 0; axis < 3; ++axis) {
    const auto along = points.col(axis).asDiagonal();
    slopes[axis] = sharpness * (kernel * Real(along * weights) - along * fitted);
  }

  constexpr int elements[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  Real jacobian(data.size(), 6);
  Real whitened(data.size(), 6);
  for (int e = 0; e < 6; ++e) {
    const int a = elements[e][0];
    const int b = elements[e][1];
    Real change = directions.col(b).asDiagonal() * slopes[a];
    if (a != b) change += directions.col(a).asDiagonal() * slopes[b];
    jacobian.col(e) = change.reshaped();
    whitened.col(e) = Real(covariance.solve(change)).reshaped();
  }
  Real curvature = jacobian.transpose() * whitened;
  // In 2D nothing depends on the elements for z.
  curvature.diagonal().array() += 1e-9 * curvature.trace();
  const Real solved = Eigen::LLT<Real>(curvature).solve(Real(jacobian.transpose() * weights.reshaped()));
  Step step{data.cwiseProduct(weights).sum(), {}};
  for (int e = 0; e < 6; ++e)
    step.change(elements[e][0], elements[e][1]) = step.change(elements[e][1], elements[e][0]) = solved(e);
  return step;
}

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

std::optional<Triple<Vector>> fit_delays(const SpokeCentres& centres) {
  // In cycles per field of view. A shift of the first changes an image by under 1%.
  constexpr double negligible = 0.02;
  constexpr double settled = 0.001;
  constexpr double absurd = 3;
  const Real data = strongest_channels(centres);
  if (data.size() == 0) return std::nullopt;
  const Real points = rows_of(centres.points);
  const Real directions = rows_of(centres.directions);
  const Real likeness = likeness_of(centres.stages);
  Eigen::Matrix3d delays = Eigen::Matrix3d::Zero();
  Step step = gauss_newton(points, directions, likeness, data);
  const double first_cost = step.cost;
  // From a cycle away the steps can settle in a false minimum, but the spokes' peaks then show the way.
  const Eigen::VectorXd peaks = data.rowwise().squaredNorm().array().square();
  const double peak = peaks.dot(points.cwiseProduct(directions).rowwise().sum()) / peaks.sum();
  if (std::abs(peak) > 0.3) {
    const Step other = gauss_newton(points - peak * directions, directions, likeness, data);
    if (other.cost < step.cost || std::abs(peak) > 0.7) {
      step = other;
      delays = -peak * Eigen::Vector3d(1, 1, directions.col(2).isZero() ? 0 : 1).asDiagonal();
    }
  }
  Eigen::Matrix3d last = Eigen::Matrix3d::Zero();
  double gain = 1;
  for (int iteration = 0; iteration < 40; ++iteration) {
    if (iteration > 0) step = gauss_newton(points + directions * delays, directions, likeness, data);
    // With much to explain, steps overshoot and swing to and fro.
    if (step.change.cwiseProduct(last).sum() < 0) gain /= 2;
    last = gain * step.change;
    delays += last;
    const double size = delays.cwiseAbs().maxCoeff();
    if (!(size > negligible && size < absurd)) break;
    if (last.cwiseAbs().maxCoeff() > settled) continue;
    // Motion and a changing contrast also make spokes disagree, but no delay mends that.
    if (step.cost > 0.8 * first_cost) break;
    const auto row = [&](int i) { return Vector{delays(i, 0), delays(i, 1), delays(i, 2)}; };
    return Triple<Vector>{row(0), row(1), row(2)};
  }
  return std::nullopt;
}

}  // namespace mrirecon
