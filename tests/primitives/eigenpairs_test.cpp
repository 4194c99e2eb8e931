#include "primitives/eigenpairs/eigenpairs.hpp"

#include "support/on_device.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

using EigenpairsTest = OnDevice;
ON_EVERY_DEVICE(Primitives, EigenpairsTest);

/// The columns of a random unitary matrix, by Gram-Schmidt in double precision.
std::vector<ExactVector> random_basis(Index order, Random& random) {
  std::vector<ExactVector> basis;
  while (std::ssize(basis) < order) {
    ExactVector v = exact(random.complexes(order));
    for (const ExactVector& u : basis) {
      Exact overlap;
      for (Index i = 0; i < order; ++i) overlap += std::conj(u[i]) * v[i];
      for (Index i = 0; i < order; ++i) v[i] -= overlap * u[i];
    }
    double length = 0;
    for (const Exact& value : v) length += std::norm(value);
    for (Exact& value : v) value /= std::sqrt(length);
    basis.push_back(v);
  }
  return basis;
}

TEST_P(EigenpairsTest, RecoversTheLargestPairsOfMatricesBuiltFromThem) {
  Random random(5);
  constexpr Index count = 7;
  for (const int order : {1, 2, 3, 8, 17, 32, 33, 64}) {
    const int pairs = std::min(order, 2);
    ExactVector matrices;
    std::vector<ExactVector> true_vectors;
    std::vector<float> true_values;
    for (Index matrix = 0; matrix < count; ++matrix) {
      const auto basis = random_basis(order, random);
      std::vector<float> values = random.reals(order, 0, 0.6F);
      values[0] = random.reals(1, 0.9F, 1.5F)[0];
      if (order > 1) values[1] = 0.75F;
      for (Index element = 0; element < Index{order} * order; ++element) {
        Exact& sum = matrices.emplace_back();
        for (int k = 0; k < order; ++k)
          sum += double{values[k]} * basis[k][element % order] * std::conj(basis[k][element / order]);
      }
      true_vectors.insert(true_vectors.end(), basis.begin(), basis.begin() + pairs);
      true_values.insert(true_values.end(), values.begin(), values.begin() + pairs);
    }
    Buffer<float> values(device(), count * pairs);
    auto vectors = poisoned(count * pairs * order);
    plan_eigenpairs(device(), {order, pairs})
        ->solve(to_device(device(), rounded(matrices)).data(), count, values.data(), vectors.data());
    const auto got_values = values.to_host();
    const auto got_vectors = vectors.to_host();
    for (Index i = 0; i < count * pairs; ++i) {
      const auto vector = std::span(got_vectors).subspan(i * order, order);
      const Exact overlap = inner_product(rounded(true_vectors[i]), vector);
      for (Exact& value : true_vectors[i]) value *= overlap / std::abs(overlap);
      EXPECT_NEAR(got_values[i], true_values[i], 1e-5) << "order " << order;
      EXPECT_LT(relative_error(vector, true_vectors[i]), 2e-4) << "order " << order;
    }
  }
}

TEST_P(EigenpairsTest, GivesZeroAndAUnitVectorForAZeroMatrix) {
  Buffer<float> value(device(), 1);
  auto vector = poisoned(5);
  plan_eigenpairs(device(), {5, 1})
      ->solve(to_device(device(), std::vector<Complex>(25)).data(), 1, value.data(), vector.data());
  EXPECT_EQ(value.to_host()[0], 0);
  EXPECT_NEAR(inner_product(vector.to_host(), vector.to_host()).real(), 1, 1e-6);
}

}  // namespace
}  // namespace mrirecon::test
