#include <Eigen/Cholesky>

#include "primitives/core/parallel.hpp"
#include "recon/base/matrix.hpp"

namespace mrirecon {

Matrix inverse_cholesky(Eigen::MatrixXcd hermitian, double loading) {
  hermitian.diagonal().array() += loading * hermitian.diagonal().real().mean();
  Eigen::MatrixXcd inverse = Eigen::MatrixXcd::Identity(hermitian.rows(), hermitian.cols());
  const Eigen::LLT<Eigen::MatrixXcd> cholesky(hermitian);
  // The inverse is triangular too, so each run of its columns needs only the rows from its first on.
  constexpr Index run = 16;
  in_parallel(ceil_div(hermitian.cols(), run), [&](Index i) {
    const Index rest = hermitian.cols() - i * run;
    cholesky.matrixLLT()
        .bottomRightCorner(rest, rest)
        .triangularView<Eigen::Lower>()
        .solveInPlace(inverse.block(i * run, i * run, rest, std::min(run, rest)));
  });
  return inverse.cast<std::complex<float>>();
}

Eigen::MatrixXcd solve_positive(Eigen::MatrixXcd hermitian, Eigen::MatrixXcd right, double loading) {
  hermitian.diagonal().array() += loading * hermitian.diagonal().real().mean();
  Eigen::LLT<Eigen::MatrixXcd>(hermitian).solveInPlace(right);
  return right;
}

}  // namespace mrirecon
