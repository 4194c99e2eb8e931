#include "recon/base/curves.hpp"

#include <algorithm>

#include "recon/base/matrix.hpp"

namespace mrirecon {
namespace {

/// By Gram and Schmidt, twice over. A column that adds nothing becomes 0.
void orthonormalise(Matrix& columns) {
  for (Index i = 0; i < columns.cols(); ++i) {
    const float before = columns.col(i).norm();
    for (Index j = 0; j < 2 * i; ++j) columns.col(i) -= columns.col(j % i) * columns.col(j % i).dot(columns.col(i));
    const float after = columns.col(i).norm();
    columns.col(i) *= after > 1e-6F * before ? 1 / after : 0;
  }
}

}  // namespace

Curves principal_curves(const Curves& curves, const BasisSize& size) {
  Matrix all = as_matrix(curves.values.data(), curves.frames, curves.count());
  for (auto curve : all.colwise()) curve.normalize();
  // Subspace iteration, from an even spread of the curves.
  const Index width = std::min({size.most + 6, all.rows(), all.cols()});
  Matrix span(all.rows(), width);
  for (Index i = 0; i < width; ++i) span.col(i) = all.col((2 * i + 1) * all.cols() / (2 * width));
  Matrix seen;
  for (int round = 0; round < 5; ++round) {
    if (round > 0) span = product(all, seen, Adjoint::right);
    orthonormalise(span);
    seen = product(span, all, Adjoint::left);
  }
  const Spectrum spectrum(product(seen, seen, Adjoint::right).cast<std::complex<double>>());
  Index count = 1;
  const auto left_by = [&](Index taken) { return spectrum.values.tail(width - taken).sum() / spectrum.values.sum(); };
  while (count < std::min(size.most, width) && spectrum.values[count] > 0 &&
         (count < size.fewest || left_by(count) > size.error * size.error))
    ++count;

  Curves basis{curves.frames, std::vector<Complex>(count * curves.frames)};
  as_matrix(basis.values.data(), curves.frames, count) = product(span, spectrum.vectors.leftCols(count));
  if (all.imag().isZero(0)) {
    for (Complex& value : basis.values) value.im = 0;
  }
  return basis;
}

std::vector<Complex> coefficients_in(const Curves& basis, const Curves& curves) {
  std::vector<Complex> coefficients(curves.count() * basis.count());
  as_matrix(coefficients.data(), basis.count(), curves.count()) =
      product(as_matrix(basis.values.data(), basis.frames, basis.count()),
              as_matrix(curves.values.data(), curves.frames, curves.count()), Adjoint::left);
  return coefficients;
}

}  // namespace mrirecon
