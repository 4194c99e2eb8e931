#include "primitives/sparse/sparse.hpp"

#include "primitives/algebra/elementary.hpp"
#include "primitives/solvers/cg.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

class SparseTest : public OnDevice {
 protected:
  /// Rows of 0 to 12 entries, and one of `longest`.
  CsrMatrix random_matrix(Index rows, Index columns, Index longest) {
    starts_ = {0};
    columns_.clear();
    for (Index row = 0; row < rows; ++row) {
      const Index length = row == rows / 2 ? longest : random_.integer(0, std::min<Index>(12, columns));
      const Index first = random_.integer(0, columns - length);
      for (Index i = 0; i < length; ++i) columns_.push_back(static_cast<std::int32_t>(first + i));
      starts_.push_back(static_cast<std::int32_t>(columns_.size()));
    }
    values_ = random_.reals(std::ssize(columns_), -1, 1);
    CsrMatrix matrix(device(), rows, columns, std::ssize(values_));
    matrix.row_starts = to_device(device(), starts_);
    matrix.column_of = to_device(device(), columns_);
    matrix.values = to_device(device(), values_);
    return matrix;
  }

  /// y += scale A x, or the same with the transpose, for every channel.
  [[nodiscard]] ExactVector add_product(const ExactVector& x, ExactVector y, Index channels, double scale,
                                        bool transpose) const {
    for (Index c = 0; c < channels; ++c) {
      for (Index row = 0; row + 1 < std::ssize(starts_); ++row) {
        for (Index entry = starts_[row]; entry < starts_[row + 1]; ++entry) {
          y[c * std::ssize(y) / channels + (transpose ? columns_[entry] : row)] +=
              scale * values_[entry] * x[c * std::ssize(x) / channels + (transpose ? row : columns_[entry])];
        }
      }
    }
    return y;
  }

  Random random_{8};
  std::vector<std::int32_t> starts_;
  std::vector<std::int32_t> columns_;
  std::vector<float> values_;
};
ON_EVERY_DEVICE(Primitives, SparseTest);

TEST_P(SparseTest, MultipliesByAMatrixAndItsTranspose) {
  for (const Shape size : {Shape{1, 1, 1}, {37, 501, 500}, {9001, 3000, 2500}}) {
    const CsrMatrix matrix = random_matrix(size.x, size.y, size.z);
    const CsrMatrix flipped = transposed(device(), matrix);
    for (const CsrMatrix* a : {&matrix, &flipped}) {
      const Index channels = random_.integer(1, 6);
      const auto x = random_.complexes(channels * a->columns);
      const auto start = random_.complexes(channels * a->rows);
      for_every_variant(SparseProduct::primitive_name, [&] {
        const auto plan = plan_sparse_product(device(), {a});
        auto y = poisoned(std::ssize(start));
        plan->multiply(to_device(device(), x).data(), y.data(), channels, 1, false);
        EXPECT_LT(
            relative_error(y.to_host(), add_product(exact(x), ExactVector(start.size()), channels, 1, a == &flipped)),
            2e-6);
        y = to_device(device(), start);
        plan->multiply(to_device(device(), x).data(), y.data(), channels, -0.5F, true);
        EXPECT_LT(relative_error(y.to_host(), add_product(exact(x), exact(start), channels, -0.5, a == &flipped)),
                  2e-6);
      });
    }
  }
}

TEST_P(SparseTest, ConjugateGradientsSolveASparseSystem) {
  const LinearOperator normal = sparse_operator(device(), random_matrix(700, 400, 30)).normal();
  const auto truth = random_.complexes(400);
  const ExactVector b = add_product(add_product(exact(truth), ExactVector(700), 1, 1, false), exact(truth), 1, 1, true);
  auto x = poisoned(400);
  ConjugateGradient(normal, {1, {100, 1e-7F}, {1}}).solve(to_device(device(), rounded(b)).data(), x.data());
  EXPECT_LT(relative_error(x.to_host(), exact(truth)), 2e-6);
}

TEST_P(SparseTest, RefusesAMatrixPastItsIndices) { EXPECT_THROW(CsrMatrix(device(), 4, 4, Index{1} << 31), Error); }

}  // namespace
}  // namespace mrirecon::test
