#include <gtest/gtest.h>

#include "recon/operators/density.hpp"
#include "support/scans.hpp"

namespace mrirecon::test {
namespace {

using enum TrajectoryKind;

bool warns(const Protocol& protocol, const std::string& pipeline,
           const std::function<bool(const AcquisitionHeader&)>& unwanted = {}) {
  const Simulation simulation = simulate(protocol);
  if (unwanted) remove_readouts(*simulation.scan, unwanted);
  return run(*simulation.scan, {.pipeline = pipeline, .iterations = 2}).warned("aliasing");
}

TEST(Aliasing, CalibrationLinesDoNotHideTheAcceleration) {
  for (const std::string pipeline : {"sense", "grappa"}) {
    for (const Index coils : {2, 3, 4}) {
      EXPECT_FALSE(warns({.matrix = {24, 96, 1}, .coils = coils, .acceleration = coils}, pipeline)) << coils;
      EXPECT_TRUE(warns({.matrix = {24, 96, 1}, .coils = coils, .acceleration = coils + 1}, pipeline)) << coils;
    }
  }
}

TEST(Aliasing, PartialFourierIsNoAcceleration) {
  EXPECT_FALSE(warns({.matrix = {24, 96, 1}, .coils = 2, .calibration_lines = 12}, "sense",
                     [](const AcquisitionHeader& header) { return header.counters.line > 68; }));
}

TEST(Aliasing, ShowsInAThinSpiralUnlessChannelsFillTheGaps) {
  const auto spiral_of = [](Index coils, Index acceleration) {
    return Protocol{.trajectory = spiral,
                    .matrix = {48, 48, 1},
                    .coils = coils,
                    .acceleration = acceleration,
                    .calibration_lines = 0};
  };
  EXPECT_FALSE(warns(spiral_of(4, 1), "direct"));
  EXPECT_FALSE(warns(spiral_of(1, 1), "auto"));
  EXPECT_FALSE(warns(spiral_of(4, 2), "sense"));
  EXPECT_TRUE(warns(spiral_of(4, 2), "direct"));
  EXPECT_TRUE(warns(spiral_of(1, 2), "auto"));
  EXPECT_TRUE(warns(spiral_of(2, 4), "sense"));
}

TEST(Aliasing, ShowsInAStackThatSkipsPartitions) {
  const Protocol stack{.trajectory = spiral, .matrix = {24, 24, 12}, .coils = 1, .acceleration = 1};
  EXPECT_FALSE(warns({.trajectory = spiral, .matrix = {24, 24, 3}, .coils = 1, .acceleration = 1}, "direct"));
  for (const std::string pipeline : {"direct", "auto"}) {
    EXPECT_FALSE(warns(stack, pipeline));
    EXPECT_TRUE(warns(stack, pipeline, [](const auto& header) { return header.counters.partition % 2 == 1; }));
  }
}

TEST(Aliasing, ShowsInAStackHoweverThinAndWhateverItsCentre) {
  const auto stack_of = [](Index partitions) {
    return Protocol{.trajectory = spiral, .matrix = {16, 16, partitions}, .coils = 2, .acceleration = 1};
  };
  EXPECT_TRUE(warns(stack_of(5), "direct", [](const auto& header) { return header.counters.partition % 2 == 1; }));
  const auto outer_and_odd = [](const auto& header) {
    return header.counters.partition % 2 == 1 && std::abs(header.counters.partition - 16) > 8;
  };
  EXPECT_TRUE(warns(stack_of(32), "direct", outer_and_odd));
  EXPECT_FALSE(warns(stack_of(32), "sense", outer_and_odd));
}

TEST(Aliasing, ShowsInSpokesOnlyOnceTheyAreFew) {
  EXPECT_FALSE(warns({.trajectory = radial, .matrix = {64, 64, 1}, .coils = 2, .readouts = 40}, "direct"));
  EXPECT_TRUE(warns({.trajectory = radial, .matrix = {64, 64, 1}, .coils = 2, .readouts = 12}, "direct"));
}

TEST(InnerCoverage, IsTheShareOfTheCellsOfAnyGridWhereverItLies) {
  for (const Shape shape : {Shape{16, 16, 1}, {9, 31, 2}, {12, 7, 5}}) {
    for (const float shift : {0.0F, 0.5F}) {
      Trajectory points(voxels(shape));
      for (Index i = 0; i < voxels(shape); ++i) {
        for (int axis = 0; axis < 3; ++axis) {
          const Index cell = position_in(shape, i)[axis] - shape[axis] / 2;
          if (shape[axis] > 1) points[i][axis] = (static_cast<float>(cell) + shift) / static_cast<float>(shape[axis]);
        }
      }
      const std::vector<float> weights(points.size(), 0.4F / static_cast<float>(points.size()));
      EXPECT_NEAR(inner_coverage({shape, points}, weights), 0.4, 1e-5);
    }
  }
}

}  // namespace
}  // namespace mrirecon::test
