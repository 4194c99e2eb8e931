#include <Eigen/Eigenvalues>

#include "recon/base/matrix.hpp"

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

}  // namespace mrirecon
