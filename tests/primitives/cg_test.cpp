#include "primitives/solvers/cg.hpp"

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
  std::vector<CgOutcome> solve(const std::vector<float>& shifts, const std::vector<Complex>& b, const StopRule& stop) {
    const Index size = std::ssize(matrix_.diagonal);
    const auto apply = [&](const Complex* in, Complex* out) {
      std::vector<Complex> host(size);
      for (Index first = 0; first < std::ssize(b); first += size) {
        device().copy(host.data(), in + first, size * sizeof(Complex));
        device().copy(out + first, rounded(matrix_.times(exact(host), 0)).data(), size * sizeof(Complex));
      }
    };
    auto x = poisoned(std::ssize(b));
    auto outcomes = ConjugateGradient(device(), size, std::ssize(shifts), stop)
                        .solve(apply, shifts, to_device(device(), b).data(), x.data());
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
    EXPECT_LT(relative_error(own_x, textbook_cg(matrix_, shifts[item], exact(own_b), residuals.size())), 1e-6);
    EXPECT_NEAR(relative_error(rounded(matrix_.times(exact(own_x), shifts[item])), exact(own_b)), residuals.back(),
                1e-6);
    EXPECT_LE(residuals.back(), 1e-3);
    EXPECT_GT(residuals[residuals.size() - 2], 1e-3);
  }
}

TEST_P(CgTest, RunsEveryIterationAtToleranceZeroAndStaysAtTheSolution) {
  matrix_ = {{4}, 0};
  const auto outcomes = solve({0}, {{2, -8}}, {50, 0});
  EXPECT_EQ(outcomes[0].residuals.size(), 50);
  EXPECT_FALSE(outcomes[0].indefinite);
  EXPECT_LT(relative_error(x_, {{0.5, -2}}), 1e-6);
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

}  // namespace
}  // namespace mrirecon::test
