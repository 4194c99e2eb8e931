#include "recon/calibration/usual_curve.hpp"

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// Noise, and signal outside the span, relative to the samples' power.
constexpr double unexplained = 1e-3;
constexpr int learning_steps = 100;

Matrix rows_at(const Curves& basis, const Sampling& sampling, std::span<const Index> firsts) {
  const auto curves = as_matrix(basis.values.data(), basis.frames, basis.count());
  Matrix rows(std::ssize(firsts), basis.count());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = curves.row(sampling.contrasts[firsts[i]]);
  return rows;
}

std::vector<Complex> stored(const Matrix& matrix) { return by_rows(matrix.transpose()); }

Eigen::MatrixXcd restored(const std::vector<Complex>& values, Index size) {
  return as_matrix(values.data(), size, size).cast<std::complex<double>>();
}

Eigen::MatrixXcd inverse(const Eigen::MatrixXcd& positive) {
  return solve_positive(positive, Eigen::MatrixXcd::Identity(positive.rows(), positive.rows()), 1e-7);
}

/// The matrix that takes B^H y to the likeliest coefficients.
Eigen::MatrixXcd estimator(const Eigen::MatrixXcd& gram, const Eigen::MatrixXcd& precision) {
  return inverse(gram + unexplained * precision);
}

}  // namespace

void UsualCurve::observe(const Frame& pooled, std::span<const Index> firsts, Index length) {
  Matrix samples(pooled.channels * length, std::ssize(firsts));
  for (Index run = 0; run < samples.cols(); ++run) {
    for (Index channel = 0; channel < pooled.channels; ++channel) {
      samples.col(run).segment(channel * length, length) =
          as_matrix(pooled.samples.data() + channel * pooled.sampling->size() + firsts[run], length, 1);
    }
  }
  const float size = samples.stableNorm() / std::sqrt(static_cast<float>(samples.cols()));
  if (!(size > 0)) return;
  const Matrix rows = rows_at(basis_, *pooled.sampling, firsts);
  const Matrix projected = product(rows, samples.transpose() / size, Adjoint::left);
  observations_.push_back(
      {stored(product(rows, rows, Adjoint::left)), stored(product(projected, projected, Adjoint::right))});
}

void UsualCurve::learn() {
  const Index count = basis_.count();
  Eigen::MatrixXcd covariance = Eigen::MatrixXcd::Identity(count, count);
  for (int step = 0; step < learning_steps && !observations_.empty(); ++step) {
    const Eigen::MatrixXcd precision = inverse(covariance);
    covariance.setZero();
    for (const Observation& each : observations_) {
      const Eigen::MatrixXcd solve = estimator(restored(each.gram, count), precision);
      const Eigen::MatrixXcd half = solve.lazyProduct(restored(each.moments, count));
      covariance += half.lazyProduct(solve) + unexplained * solve;
    }
    covariance /= static_cast<double>(observations_.size());
  }
  covariance_ = stored(covariance.cast<std::complex<float>>());
  principal_ = stored(Spectrum(covariance).vectors.leftCols(1));
}

std::vector<Complex> UsualCurve::curve() const {
  const Matrix curve = product(as_matrix(basis_.values.data(), basis_.frames, basis_.count()),
                               as_matrix(principal_.data(), basis_.count(), 1));
  return stored(curve);
}

std::vector<Complex> UsualCurve::weights(const Sampling& sampling, std::span<const Index> firsts) const {
  const Index count = basis_.count();
  const Matrix rows = rows_at(basis_, sampling, firsts);
  const Matrix solve =
      estimator(product(rows, rows, Adjoint::left).cast<std::complex<double>>(), inverse(restored(covariance_, count)))
          .cast<std::complex<float>>();
  return stored(product(rows, product(solve, as_matrix(principal_.data(), count, 1))).conjugate());
}

}  // namespace mrirecon
