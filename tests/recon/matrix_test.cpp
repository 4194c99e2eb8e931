#include "recon/base/matrix.hpp"

#include <gtest/gtest.h>

#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

TEST(MatrixProduct, AgreesWithTheSumOnPartsOfAwkwardSizes) {
  Random random(11);
  for (int trial = 0; trial < 18; ++trial) {
    const auto adjoint = static_cast<Adjoint>(trial % 3);
    const Index most = trial < 12 ? 20 : 210;
    const Index rows = random.integer(1, most);
    const Index columns = random.integer(1, most);
    const Index inner = trial == 0 ? 0 : random.integer(1, most);
    const auto a = random.complexes((most + 1) * most);
    const auto b = random.complexes((most + 1) * most);
    const auto part = [&](const std::vector<Complex>& of, Index height, Index width, bool turned) {
      return as_matrix(of.data(), most + 1, most).block(1, 0, turned ? width : height, turned ? height : width);
    };
    const auto element = [&](const std::vector<Complex>& of, Index row, Index column, bool turned) {
      const Complex value = turned ? conj(of[1 + column + (most + 1) * row]) : of[1 + row + (most + 1) * column];
      return Exact(value.re, value.im);
    };
    ExactVector sums(rows * columns);
    for (Index i = 0; i < rows * columns; ++i) {
      for (Index k = 0; k < inner; ++k)
        sums[i] +=
            element(a, i % rows, k, adjoint == Adjoint::left) * element(b, k, i / rows, adjoint == Adjoint::right);
    }
    const Matrix got = product(part(a, rows, inner, adjoint == Adjoint::left),
                               part(b, inner, columns, adjoint == Adjoint::right), adjoint);
    ASSERT_EQ(got.rows(), rows);
    ASSERT_EQ(got.cols(), columns);
    const std::span values(reinterpret_cast<const Complex*>(got.data()), got.size());
    if (inner == 0) {
      EXPECT_EQ(exact(values), sums);
    } else {
      EXPECT_LT(relative_error(values, sums), 1e-6) << trial;
    }
  }
}

}  // namespace
}  // namespace mrirecon::test
