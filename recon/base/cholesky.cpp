#include <Eigen/Cholesky>

#include "recon/base/matrix.hpp"

namespace mrirecon {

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
