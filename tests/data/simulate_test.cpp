#include <gtest/gtest.h>

#include "data/trajectories.hpp"
#include "support/reference.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

TEST(Simulate, ObeysTheSignalModel) {
  for (const auto& kind : names(TrajectoryKind{})) {
    for (const Shape matrix : {Shape{17, 20, 1}, {10, 9, 5}}) {
      const Protocol protocol{
          .trajectory = kind.second, .matrix = matrix, .coils = 2, .calibration_lines = 4, .snr = 0};
      const Simulation simulation = simulate(protocol);
      ExactVector image = exact(simulation.truth.values);
      const ExactVector maps = exact(simulation.coil_maps.values);
      for (std::size_t i = 0; i < image.size(); ++i) image[i] *= maps[image.size() + i];
      std::vector<Complex> second_coil;
      for (const auto& readout : simulation.scan->samples) {
        second_coil.insert(second_coil.end(), readout.begin() + std::ssize(readout) / 2, readout.end());
      }
      EXPECT_LT(relative_error(second_coil, direct_forward(matrix, make_sequence(protocol).points, image)), 4e-5)
          << kind.first;
    }
  }
}

TEST(Simulate, GivesTheStatedSignalToNoiseRatio) {
  const Simulation simulation = simulate({.matrix = {64, 64, 1}, .coils = 1, .acceleration = 1, .snr = 20});
  const Result result = run(*simulation.scan, {.keep_phase = true});
  double variance = 0;
  for (std::size_t i = 0; i < result.images.size(); ++i)
    variance += power(result.images[i] - simulation.truth.values[i]);
  EXPECT_NEAR(std::sqrt(variance / (64 * 64)), 1.0 / 20, 0.002);
}

TEST(Simulate, WorkloadsHaveTheirStatedSizes) {
  EXPECT_EQ(make_sequence(workloads().at("radial2d")).points.size(), 128 * 512);
  EXPECT_EQ(make_sequence(workloads().at("exact3d")).points.size(), 284592);
}

}  // namespace
}  // namespace mrirecon::test
