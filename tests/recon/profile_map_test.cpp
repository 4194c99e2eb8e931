#include "recon/assembly/profile_map.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>

#include "recon/assembly/frame.hpp"
#include "support/reference.hpp"

namespace mrirecon::test {
namespace {

/// Samples at most 1 / `solved` apart, and closer towards the ends. `skew` makes the two ends differ.
EpiSamples ramped_samples(Index count, Index solved, double centre, double skew) {
  EpiSamples samples;
  double k = 0;
  for (Index i = 0; i < count; ++i) {
    samples.k.push_back(k);
    samples.turns.push_back(0.3 * std::sin(static_cast<double>(i * i)));
    const double place = std::abs(2 * static_cast<double>(i + 1) / static_cast<double>(count) - 1 - skew);
    k += std::min(1.0, 2.2 - 2 * place) / static_cast<double>(solved);
  }
  const double shift = centre - samples.k.back() / 2;
  for (double& each : samples.k) each += shift;
  return samples;
}

/// [voxel][sample]: the loaded least-squares fit of all voxels, with no use of any symmetry.
Eigen::MatrixXcd plain_map(const EpiSamples& samples, Index solved, Index width, bool is_mirrored) {
  Eigen::MatrixXcd waves = Eigen::MatrixXcd::Zero(std::ssize(samples.k), solved);
  for (Index i = 0; i < waves.rows(); ++i) {
    for (Index x = 0; x < solved && std::abs(samples.k[i]) <= 0.5; ++x)
      waves(i, x) = std::polar(
          1.0, -two_pi * (samples.k[i] * static_cast<double>(signed_frequency(x, solved)) + samples.turns[i]));
  }
  Eigen::MatrixXcd gram = waves.adjoint().lazyProduct(waves);
  gram.diagonal().array() += 1e-3 * gram(0, 0).real();
  const Eigen::MatrixXcd inverse = gram.llt().solve(Eigen::MatrixXcd(waves.adjoint()));
  Eigen::MatrixXcd map(width, waves.rows());
  for (Index x = 0; x < width; ++x) map.row(x) = inverse.row(wrap(profile_voxel(x, width, is_mirrored), solved));
  return map;
}

TEST(ProfileMap, IsTheLeastSquaresFitWhateverSymmetryTheSamplesHave) {
  constexpr Index channels = 7;
  Random random(5);
  for (int trial = 0; trial < 48; ++trial) {
    const Index width = trial < 4 ? 3 + trial : random.integer(8, 40);
    const Index solved = trial % 3 == 0 ? width : 2 * width - trial % 2;
    const Index count = solved + random.integer(2, 2 + solved / 2);
    const bool is_mirrored = (trial & 2) != 0;
    const EpiSamples samples = ramped_samples(count, solved, (trial & 4) != 0 ? 0.013 : 0, (trial & 8) != 0 ? 0.09 : 0);
    const Eigen::MatrixXcd plain = plain_map(samples, solved, width, is_mirrored);

    const Index stride = count + 3;
    const std::vector<Complex> data = random.complexes(channels * stride);
    const ExactVector exact_data = exact(data);
    ExactVector expected(channels * width);
    for (Index i = 0; i < channels * width; ++i) {
      for (Index s = 0; s < count; ++s) expected[i] += plain(i % width, s) * exact_data[i / width * stride + s];
    }
    const ProfileMap map(samples, width, is_mirrored);
    std::vector<Complex> profiles(expected.size());
    std::vector<Complex> scratch;
    map.apply(data.data(), stride, channels, profiles.data(), scratch);
    EXPECT_LT(relative_error(profiles, expected), 2e-6) << trial;
    EXPECT_NEAR(map.squared_norm() / plain.squaredNorm(), 1, 1e-9) << trial;
  }
}

TEST(ProfileMap, IsSharedOnlyBetweenReadoutsThatAreAlike) {
  const EpiSamples samples = ramped_samples(20, 16, 0, 0);
  EpiSamples moved = samples;
  moved.turns.back() += 1e-6;
  ProfileMaps maps;
  const auto first = maps.of(samples, 8, false);
  EXPECT_NE(maps.of(moved, 8, false), first);
  EXPECT_NE(maps.of(ramped_samples(20, 16, 1e-6, 0), 8, false), first);
  EXPECT_NE(maps.of(samples, 9, false), first);
  EXPECT_NE(maps.of(samples, 8, true), first);
  EXPECT_EQ(maps.of(samples, 8, false), first);
  EXPECT_EQ(maps.fits(), 5);
}

}  // namespace
}  // namespace mrirecon::test
