#pragma once

#include <Eigen/Core>
#include <complex>
#include <vector>

#include "primitives/core/complex.hpp"
#include "primitives/core/shape.hpp"

/// Dense algebra on the host. For source files of this layer: Eigen stays out of the other headers.
namespace mrirecon {

using Matrix = Eigen::MatrixXcf;

inline Eigen::Map<Matrix> as_matrix(Complex* data, Index rows, Index columns) {
  return {reinterpret_cast<std::complex<float>*>(data), rows, columns};
}

inline Eigen::Map<const Matrix> as_matrix(const Complex* data, Index rows, Index columns) {
  return {reinterpret_cast<const std::complex<float>*>(data), rows, columns};
}

/// [row][column]
inline std::vector<Complex> by_rows(const Matrix& matrix) {
  std::vector<Complex> values(matrix.size());
  as_matrix(values.data(), matrix.cols(), matrix.rows()) = matrix.transpose();
  return values;
}

/// Which factor of a product is taken as its adjoint.
enum class Adjoint { none, left, right };

/// Eigen is compiled for the baseline's vectors and one thread. This takes the machine's widest, on all threads or,
/// within a parallel region, on the caller's. The result does not depend on their number.
Matrix product(const Eigen::Ref<const Matrix>& left, const Eigen::Ref<const Matrix>& right,
               Adjoint adjoint = Adjoint::none);

/// The eigenvalues of a Hermitian matrix from the largest down, and its eigenvectors as columns, each with its largest
/// element real and positive.
struct Spectrum {
  explicit Spectrum(const Eigen::MatrixXcd& hermitian);

  Eigen::VectorXd values;
  Matrix vectors;
};

/// For a Hermitian positive matrix R, the M for which M R M^H is the identity: the inverse of its Cholesky factor.
/// `loading` times the mean of the diagonal is added to the diagonal first.
Matrix inverse_cholesky(Eigen::MatrixXcd hermitian, double loading);

/// R^-1 B, with R loaded in the same way.
Eigen::MatrixXcd solve_positive(Eigen::MatrixXcd hermitian, Eigen::MatrixXcd right, double loading);

}  // namespace mrirecon
