#include <Eigen/Eigenvalues>

#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {

// Eigen's own solver rotates complex vectors, and does all on one thread. The tridiagonal form is real, and its
// eigenvectors go back through the reflections independently of each other.
Spectrum::Spectrum(const Eigen::MatrixXcd& hermitian) : vectors(hermitian.rows(), hermitian.cols()) {
  const double largest = hermitian.diagonal().cwiseAbs().maxCoeff();
  const double scale = largest > 0 ? largest : 1;
  const Eigen::Tridiagonalization<Eigen::MatrixXcd> reduced(hermitian / scale);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(reduced.diagonal(), reduced.subDiagonal());
  values = scale * solver.eigenvalues().reverse();
  const Eigen::MatrixXd descending = solver.eigenvectors().rowwise().reverse();
  constexpr Index run = 24;
  const auto restore = [&](Index i) {
    Eigen::MatrixXcd some = descending.middleCols(i * run, std::min(run, vectors.cols() - i * run));
    some.applyOnTheLeft(reduced.matrixQ());
    for (Index column = 0; column < some.cols(); ++column) {
      Index row = 0;
      const double power = some.col(column).cwiseAbs2().maxCoeff(&row);
      const std::complex<double> turn = std::conj(some(row, column)) / std::sqrt(power);
      vectors.col(i * run + column) = (some.col(column) * turn).cast<std::complex<float>>();
    }
  };
  vectors.cols() > run ? in_parallel(ceil_div(vectors.cols(), run), restore) : restore(0);
}

}  // namespace mrirecon
