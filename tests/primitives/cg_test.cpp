#include "primitives/solvers/cg.hpp"

#include "primitives/algebra/elementary.hpp"
#include "support/host_operator.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

/// (A x)[i] = diagonal[i] x[i] - coupling x[i - 1] - conj(coupling) x[i + 1]
struct Tridiagonal {
  std::vector<float> diagonal;
  Exact coupling;

  [[nodiscard]] ExactVector times(const ExactVector& x, double shift) const {
    ExactVector y(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = (diagonal[i] + shift) * x[i];
      if (i > 0) y[i] -= coupling * x[i - 1];
      if (i + 1 < x.size()) y[i] -= std::conj(coupling) * x[i + 1];
    }
    return y;
  }
};

double dot(const ExactVector& a, const ExactVector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (std::conj(a[i]) * b[i]).real();
  return sum;
}

ExactVector textbook_cg(const Tridiagonal& a, double shift, ExactVector r, std::size_t iterations) {
  ExactVector x(r.size());
  ExactVector p = r;
  for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
    const ExactVector q = a.times(p, shift);
    const double before = dot(r, r);
    const double alpha = before / dot(p, q);
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    const double beta = dot(r, r) / before;
    for (std::size_t i = 0; i < x.size(); ++i) p[i] = r[i] + beta * p[i];
  }
  return x;
}

class CgTest : public OnDevice {
 protected:
  LinearOperator matrices(Index count) {
    const auto times = [this](const ExactVector& x) { return matrix_.times(x, 0); };
    return loop("problem", count, make_operator<HostNode>(device(), std::ssize(matrix_.diagonal), times));
  }

  std::vector<SolveOutcome> solve(const std::vector<float>& shifts, const std::vector<Complex>& b,
                                  const StopRule& stop) {
    return solve_with({std::ssize(shifts), stop, shifts}, b, Start::zero);
  }

  /// A first guess is the last solution.
  std::vector<SolveOutcome> solve_with(const ConjugateGradient::Settings& settings, const std::vector<Complex>& b,
                                       Start start) {
    auto x = start == Start::zero ? poisoned(std::ssize(b)) : to_device(device(), x_);
    auto outcomes =
        ConjugateGradient(matrices(settings.batch), settings).solve(to_device(device(), b).data(), x.data(), start);
    x_ = x.to_host();
    return outcomes;
  }

  Random random_{4};
  Tridiagonal matrix_{random_.reals(5003, 2.1F, 9), {0.6, 0.8}};
  std::vector<Complex> x_;
};
ON_EVERY_DEVICE(Primitives, CgTest);

TEST_P(CgTest, FollowsTheTextbookAndStopsEachItemByItself) {
  const std::vector<float> shifts{0, 30, 1};
  const std::size_t size = matrix_.diagonal.size();
  const auto b = random_.complexes(3 * std::ssize(matrix_.diagonal));
  const auto outcomes = solve(shifts, b, {100, 1e-3F});
  EXPECT_LT(outcomes[1].residuals.size(), outcomes[0].residuals.size());
  for (std::size_t item = 0; item < 3; ++item) {
    const std::vector<float>& residuals = outcomes[item].residuals;
    const auto own_b = std::span(b).subspan(item * size, size);
    const auto own_x = std::span(x_).subspan(item * size, size);
    // The last step goes as far as a straight line through the squared residuals needs to reach the tolerance.
    ExactVector expected = textbook_cg(matrix_, shifts[item], exact(own_b), residuals.size() - 1);
    const ExactVector whole_step = textbook_cg(matrix_, shifts[item], exact(own_b), residuals.size());
    const auto squared_residual = [&](const ExactVector& x) {
      return std::pow(relative_error(rounded(matrix_.times(x, shifts[item])), exact(own_b)), 2);
    };
    const double share =
        (squared_residual(expected) - 1e-6) / (squared_residual(expected) - squared_residual(whole_step));
    for (std::size_t i = 0; i < size; ++i) expected[i] += share * (whole_step[i] - expected[i]);
    EXPECT_LT(relative_error(own_x, expected), 1e-6);
    EXPECT_NEAR(relative_error(rounded(matrix_.times(exact(own_x), shifts[item])), exact(own_b)), residuals.back(),
                1e-6);
    EXPECT_LE(residuals.back(), 1e-3);
    EXPECT_GT(residuals[residuals.size() - 2], 1e-3);
  }
}

TEST_P(CgTest, TheSolutionDoesNotJumpWhereTheToleranceAsksForOneStepMore) {
  const auto b = random_.complexes(std::ssize(matrix_.diagonal));
  const float reached = solve({0}, b, {5, 0})[0].residuals.back();
  EXPECT_EQ(solve({0}, b, {100, reached * 1.00001F})[0].residuals.size(), 5);
  const ExactVector shorter = exact(x_);
  EXPECT_EQ(solve({0}, b, {100, reached * 0.99999F})[0].residuals.size(), 6);
  EXPECT_LT(relative_error(x_, shorter), 1e-3 * reached);
}

TEST_P(CgTest, RunsEveryIterationAtToleranceZeroAndStaysAtTheSolution) {
  matrix_ = {{4}, 0};
  const auto outcomes = solve({0}, {{2, -8}}, {50, 0});
  EXPECT_EQ(outcomes[0].residuals.size(), 50);
  EXPECT_FALSE(outcomes[0].indefinite);
  EXPECT_LT(relative_error(x_, {{0.5, -2}}), 1e-6);
}

TEST_P(CgTest, GoesOnWhereTheResidualOfAnIllConditionedSystemRisesAgain) {
  // The smallest eigenvalue has so little of b that it is met only after all else has converged.
  matrix_ = {random_.reals(200, 1, 1.5F), 0};
  matrix_.diagonal[0] = 1e-3F;
  auto b = random_.complexes(200);
  b[0] = {5e-5F, 0};
  EXPECT_FALSE(solve({0}, b, {60, 0})[0].indefinite);
  EXPECT_NEAR(exact(x_)[0].real(), 0.05, 1e-4);
}

TEST_P(CgTest, StaysAtTheSolutionOfASingularSystem) {
  matrix_ = {random_.reals(200, 1, 4), 0};
  auto b = random_.complexes(200);
  ExactVector expected = exact(b);
  for (std::size_t i = 0; i < 200; ++i) expected[i] /= matrix_.diagonal[i];
  for (std::size_t i = 0; i < 50; ++i) {
    matrix_.diagonal[i] = 0;
    b[i] = b[i] * 1e-7F;
    expected[i] = 0;
  }
  EXPECT_FALSE(solve({0}, b, {300, 0})[0].indefinite);
  EXPECT_LT(relative_error(x_, expected), 1e-4);
}

TEST_P(CgTest, GivesZeroForAZeroRightHandSide) {
  const auto outcomes = solve({0}, std::vector<Complex>(matrix_.diagonal.size()), {10, 1e-3F});
  EXPECT_FALSE(outcomes[0].indefinite);
  EXPECT_EQ(inner_product(x_, x_), 0.0);
}

TEST_P(CgTest, ReportsAnIndefiniteOperatorAndSparesTheOtherItems) {
  const auto outcomes = solve({-6, 0}, random_.complexes(2 * std::ssize(matrix_.diagonal)), {40, 1e-4F});
  EXPECT_TRUE(outcomes[0].indefinite);
  EXPECT_FALSE(outcomes[1].indefinite);
  EXPECT_LE(outcomes[1].residuals.back(), 1e-4);
}

TEST_P(CgTest, GoesOnFromAFirstGuessAndTakesAPreconditioner) {
  for (float& entry : matrix_.diagonal) entry *= entry * entry;
  const Index size = std::ssize(matrix_.diagonal);
  const auto b = random_.complexes(size);
  const ExactVector expected = textbook_cg(matrix_, 0.5, exact(b), 200);
  std::vector<float> jacobi;
  for (const float entry : matrix_.diagonal) jacobi.push_back(1 / std::sqrt(entry + 0.5F));
  const auto factor = to_device(device(), jacobi);

  std::vector<std::size_t> from_zero;
  for (const bool is_preconditioned : {false, true}) {
    ConjugateGradient::Settings settings{1, {200, 1e-6F}, {0.5F}};
    if (is_preconditioned) settings.preconditioner = diagonal(device(), matrices(1).domain(), factor.data(), size);
    from_zero.push_back(solve_with(settings, b, Start::zero)[0].residuals.size());
    EXPECT_LT(relative_error(x_, expected), 1e-5);

    settings.stop.tolerance = 1e-3F;
    solve_with(settings, b, Start::zero);
    settings.stop.tolerance = 1e-6F;
    EXPECT_LT(solve_with(settings, b, Start::guess)[0].residuals.size(), from_zero.back());
    EXPECT_LT(relative_error(x_, expected), 1e-5);
  }
  EXPECT_LT(4 * from_zero[1], from_zero[0]);
}

TEST_P(CgTest, EachProblemMayHaveItsOwnNumberOfIterations) {
  const std::size_t size = matrix_.diagonal.size();
  const auto b = random_.complexes(2 * std::ssize(matrix_.diagonal));
  const auto outcomes = solve_with({2, {20, 0}, {}, {2, 5}}, b, Start::zero);
  for (const std::size_t i : {0, 1}) {
    ASSERT_EQ(outcomes[i].residuals.size(), 2 + 3 * i);
    const ExactVector expected = textbook_cg(matrix_, 0, exact(std::span(b).subspan(i * size, size)), 2 + 3 * i);
    EXPECT_LT(relative_error(std::span(x_).subspan(i * size, size), expected), 1e-5);
  }
}

}  // namespace
}  // namespace mrirecon::test
