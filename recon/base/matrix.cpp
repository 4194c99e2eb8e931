#include "recon/base/matrix.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace mrirecon {

Spectrum::Spectrum(const Eigen::MatrixXcd& hermitian) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> solver(hermitian);
  values = solver.eigenvalues().reverse();
  vectors = solver.eigenvectors().rowwise().reverse().cast<std::complex<float>>();
  for (Index column = 0; column < vectors.cols(); ++column) {
    Index largest = 0;
    const float magnitude = vectors.col(column).cwiseAbs().maxCoeff(&largest);
    vectors.col(column) *= std::conj(vectors(largest, column)) / magnitude;
  }
}

Matrix inverse_cholesky(Eigen::MatrixXcd hermitian, double loading) {
  hermitian.diagonal().array() += loading * hermitian.diagonal().real().mean();
  Eigen::MatrixXcd inverse = Eigen::MatrixXcd::Identity(hermitian.rows(), hermitian.cols());
  const Eigen::LLT<Eigen::MatrixXcd> cholesky(hermitian);
  cholesky.matrixL().solveInPlace(inverse);
  return inverse.cast<std::complex<float>>();
}

Eigen::MatrixXcd solve_positive(Eigen::MatrixXcd hermitian, Eigen::MatrixXcd right, double loading) {
  hermitian.diagonal().array() += loading * hermitian.diagonal().real().mean();
  Eigen::LLT<Eigen::MatrixXcd>(hermitian).solveInPlace(right);
  return right;
}

}  // namespace mrirecon
