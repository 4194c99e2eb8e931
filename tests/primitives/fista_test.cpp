#include <gmock/gmock.h>

#include "primitives/algebra/elementary.hpp"
#include "primitives/solvers/fista.hpp"
#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

constexpr Index lasso_size = 53;
constexpr float lasso_threshold = 0.4F;

class SoftThreshold final : public ProximalMap {
 public:
  explicit SoftThreshold(Device& device) : device_(device) {}

  void start(std::span<const float> steps) override { steps_.assign(steps.begin(), steps.end()); }

  void apply(Complex* in, float factor, Complex* out) override {
    std::vector<Complex> values(steps_.size() * lasso_size);
    device_.copy(values.data(), in, values.size() * sizeof(Complex));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = values[i] *
                  std::max(0.0F, 1 - factor * steps_[i / lasso_size] * lasso_threshold / std::sqrt(power(values[i])));
    device_.copy(out, values.data(), values.size() * sizeof(Complex));
  }

 private:
  Device& device_;
  std::vector<float> steps_;
};

/// Two lassos with diagonal operators, of which the second is ten times the larger.
class FistaTest : public OnDevice {
 protected:
  FistaTest() {
    for (Index i = lasso_size; i < 2 * lasso_size; ++i) entries_[i] *= 10;
    for (Index i = 0; i < 2 * lasso_size; ++i)
      expected_[i] *= std::max(0.0, 1 - lasso_threshold / std::abs(expected_[i])) / entries_[i];
  }

  /// Solves the first `rows` problems. Without norms it estimates them, and with `x_` it goes on from there.
  std::vector<SolveOutcome> solve(Index rows, const StopRule& stop, std::vector<float> norms = {},
                                  Start start = Start::zero) {
    const auto entries = to_device(device(), entries_);
    const auto b = to_device(device(), b_);
    const LinearOperator h =
        diagonal(device(), {{"element", lasso_size}, {"row", rows}}, entries.data(), rows * lasso_size);
    SoftThreshold proximal(device());
    const Fista fista{h, proximal, rows, false, stop, {}, start == Start::zero ? 0.7F : 0};
    if (norms.empty()) norms = norms_ = fista.estimate_norms(b.data());
    auto x = start == Start::zero ? poisoned(rows * lasso_size) : to_device(device(), x_);
    auto outcomes = fista.solve(b.data(), norms, x.data(), start);
    x_ = x.to_host();
    return outcomes;
  }

  Random random_{3};
  std::vector<float> entries_ = random_.reals(2 * lasso_size, 0.2F, 3);
  std::vector<Complex> b_ = random_.complexes(2 * lasso_size);
  ExactVector expected_ = exact(b_);
  std::vector<float> norms_;
  std::vector<Complex> x_;
};
ON_EVERY_DEVICE(Primitives, FistaTest);

TEST_P(FistaTest, SolvesALassoEvenFromAStepThatIsTooLong) {
  for (const std::vector<float>& norms : {std::vector<float>(), {1.0F, 10.0F}}) {
    const std::vector<SolveOutcome> outcomes = solve(2, {1000, 1e-6F}, norms);
    EXPECT_LT(relative_error(x_, expected_), 1e-4);
    EXPECT_FALSE(outcomes[1].indefinite);
    EXPECT_LT(outcomes[1].residuals.size(), 1000);
  }
  EXPECT_THAT(norms_[0], testing::AllOf(testing::Gt(2.5), testing::Le(3)));
  EXPECT_THAT(norms_[1], testing::AllOf(testing::Gt(25), testing::Le(30)));
  EXPECT_TRUE(solve(2, {1000, 1e-6F}, {1e-3F, 30})[0].indefinite);
}

TEST_P(FistaTest, AProblemComesToTheSameWhateverElseIsInItsBatch) {
  const std::size_t iterations = solve(1, {1000, 1e-2F})[0].residuals.size();
  const ExactVector alone = exact(x_);
  EXPECT_EQ(solve(2, {1000, 1e-2F}, {norms_[0], 10})[0].residuals.size(), iterations);
  EXPECT_LT(relative_error(std::span(x_).first(lasso_size), alone), 1e-6);
}

TEST_P(FistaTest, GoesOnFromAFirstGuess) {
  const std::size_t from_zero = solve(2, {1000, 1e-5F})[0].residuals.size();
  EXPECT_LT(4 * solve(2, {1000, 1e-5F}, {}, Start::guess)[0].residuals.size(), from_zero);
  EXPECT_LT(relative_error(x_, expected_), 1e-3);
}

}  // namespace
}  // namespace mrirecon::test
